version: 1
name: align-groups
steps:
  biobank: {stage: simulate, kind: series, subjects: 400}
  quarters: {stage: series, data: biobank, time: date, columns: [egfr], min_years: 4}
  groups: {stage: growth, data: quarters, min_size: 10, resamples: 2}
  subject: {stage: align-groups, data: quarters, model: groups.model}
