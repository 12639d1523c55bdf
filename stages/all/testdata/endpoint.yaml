version: 1
name: endpoint
steps:
  cdm: {stage: simulate, kind: omop, subjects: 200}
  entry: {stage: index-date, data: cdm.visit_occurrence, time: visit_start_datetime, where: visit_concept_id == 9201}
  subject:
    stage: endpoint
    data: cdm.condition_occurrence
    index: entry
    time: condition_start_date
    codes: {column: condition_source_value, include: [I50*]}
    competing: cdm.death
    censoring: cdm.observation_period
