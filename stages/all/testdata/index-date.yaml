version: 1
name: index-date
steps:
  cdm: {stage: simulate, kind: omop, subjects: 200}
  subject:
    stage: index-date
    data: cdm.visit_occurrence
    time: visit_start_datetime
    codes: {column: visit_concept_id, include: [9201]}
    observation: cdm.observation_period
    prior_observation: 1y
    washout: 6mo
    columns: [visit_concept_id]
