version: 1
name: series
steps:
  biobank: {stage: simulate, kind: series, subjects: 200}
  subject: {stage: series, data: biobank, time: date, columns: [egfr], min_years: 2, periods: 30}
