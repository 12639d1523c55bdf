version: 1

steps:
  events: {stage: read, path: diagnoses-10m.csv, subject: person_id, columns: [code, date]}
  patients: {stage: read, path: patients-200k.csv, subject: person_id}
  cohort:
    stage: comorbidity
    data: events
    index: patients
    time: date
    range: "(-inf, 0d]"
    code: code
    system: icd10
