version: 1
name: comorbidity
steps:
  cdm: {stage: simulate, kind: omop, subjects: 200}
  entry: {stage: index-date, data: cdm.visit_occurrence, time: visit_start_datetime, where: visit_concept_id == 9201}
  subject:
    stage: comorbidity
    data: cdm.condition_occurrence
    index: entry
    time: condition_start_date
    range: "[-1y, 0d]"
    code: condition_source_value
    system: icd10
