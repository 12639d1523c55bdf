version: 1
steps:
  visits: {stage: read, path: data/pbcseq.csv, subject: id, outcomes: [futime, status]}
  enrolled: {stage: filter, data: visits, where: day == 0}
  liver: {stage: albi, data: enrolled, bilirubin: bili, albumin: albumin}
  risk: {stage: coxph, data: [enrolled, liver], time: futime, event: status == 2, covariates: [albi, age]}
