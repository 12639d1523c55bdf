version: 1
name: codes
steps:
  biobank: {stage: simulate, kind: series, subjects: 200}
  subject: {stage: codes, data: biobank.diagnoses, subjects: biobank.patients, system: icd9, min_subjects: 2}
