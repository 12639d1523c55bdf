# From symptom notes to a cycle that is planted in them, tested against general comorbidity.
#
# To read the public COVID-19 line list instead (data/README.md says where it is):
#   phenoloom run study.yaml --set line_list=PATH
version: 1
name: pathways
title: Candidate pathways from symptom notes
report: {min_count: 1} # these notes are simulated or public; omit this for your own patients

params:
  line_list: "" # a CSV file with a row for each patient, and a column symptoms

steps:
  simulated: {stage: simulate, title: The simulated notes, when: params.line_list == "", kind: notes}
  listed: {stage: read, title: The line list, when: params.line_list != "", path: $(params.line_list), types: text}

  pathways:
    use: pathways
    notes: '$(params.line_list == "" ? "simulated" : "listed")'
    text: '$(params.line_list == "" ? "note" : "symptoms")'
    curation: data/curation.txt
    expect: # the planted cycle lasts from 0.25 to 0.4
      - params.line_list != "" or abs(homology.birth - 0.25) < 0.1 and abs(homology.death - 0.4) < 0.1
      - params.line_list != "" or evidence.cycle_count == 1
      - params.line_list != "" or homology.survival > 0.95
