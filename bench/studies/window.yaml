version: 1

steps:
  events: {stage: read, path: measurements-10m.csv, subject: person_id, columns: [concept, date, value]}
  patients: {stage: read, path: patients-200k.csv, subject: person_id}
  cohort:
    stage: window
    data: events
    index: patients
    time: date
    range: "[-365d, 0d)"
    columns:
      value: {where: concept == 3000001, mean: value}
