version: 1

params:
  path: text-measurements-10m.csv

steps:
  measurements: {stage: read, path: $(params.path), subject: person_id, columns: [concept, date, value]}
  patients: {stage: read, path: text-patients-200k.csv, subject: person_id}
  baseline: {stage: filter, data: [measurements, patients], where: ["-365 <= date - index_date <= 0", concept < 3000010]}
  means: {stage: aggregate, data: baseline, by: [person_id, concept], mean: [value]}
