version: 1
name: window
steps:
  cdm: {stage: simulate, kind: omop, subjects: 200}
  entry: {stage: index-date, data: cdm.visit_occurrence, time: visit_start_datetime, where: visit_concept_id == 9201}
  subject:
    stage: window
    data: cdm.measurement
    index: entry
    time: measurement_datetime
    range: "[-2w, 0d)"
    events: [measurement_concept_id]
    columns:
      creatinine: {where: measurement_concept_id == 3016723, mean: value_as_number, conversions: {mg/dL: 1, umol/L: 0.011312}}
      trend: {codes: {column: measurement_concept_id, include: [3000963]}, slope: value_as_number, range: "[-1mo, 0d)"}
      tests: {count: true}
