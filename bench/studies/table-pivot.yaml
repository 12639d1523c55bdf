version: 1

params:
  path: measurements-10m.parquet

steps:
  measurements: {stage: read, path: $(params.path), subject: person_id, columns: [concept, value]}
  wide: {stage: pivot, data: measurements, names: concept, values: value, repeats: mean}
