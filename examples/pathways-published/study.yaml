# Every cycle among the patterns in symptom notes, by the method of Karisani et al. 2021.
#
# To read the public COVID-19 line list instead (../pathways/data/README.md says where it is):
#   phenoloom run study.yaml --set line_list=PATH
version: 1
name: pathways-published
title: Candidate pathways from symptom notes, by the published method
report: {min_count: 1} # these notes are simulated or public; omit this for your own patients

params:
  line_list: "" # a CSV file with a row for each patient, and a column symptoms

steps:
  simulated: {stage: simulate, title: The simulated notes, when: params.line_list == "", kind: notes}
  listed: {stage: read, title: The line list, when: params.line_list != "", path: $(params.line_list), types: text}

  pathways:
    use: pathways
    method: published
    notes: '$(params.line_list == "" ? "simulated" : "listed")'
    text: '$(params.line_list == "" ? "note" : "symptoms")'
    curation: ../pathways/data/curation.txt
    expect: # the planted cycle lasts from 0.25 to 0.4
      - params.line_list != "" or abs(homology.birth - 0.25) < 0.1 and abs(homology.death - 0.4) < 0.1
      - params.line_list != "" or evidence.cycle_count == 1
      - params.line_list != "" or homology.survival > 0.95
