visits: {stage: read, path: pbcseq.csv, subject: id, outcomes: [futime, status]}
patients: {stage: aggregate, data: visits, order: day, first: [age, sex, bili, albumin, futime, status]}
