version: 1
name: growth
steps:
  biobank: {stage: simulate, kind: series, subjects: 400}
  quarters: {stage: series, data: biobank, time: date, columns: [egfr], min_years: 4}
  subject: {stage: growth, data: quarters, min_size: 10, resamples: 2}
