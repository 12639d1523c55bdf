version: 1

steps:
  events: {stage: read, path: measurements-10m.csv, subject: person_id, columns: [concept, date]}
  patients: {stage: read, path: patients-200k.csv, subject: person_id}
  cohort:
    stage: endpoint
    data: events
    index: patients
    time: date
    range: "(0d, 1825d]"
    where: concept == 3000001
    prevalent: keep
