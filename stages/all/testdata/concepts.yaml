version: 1
steps:
  notes: {stage: simulate, kind: notes, subjects: 700}
  subject: {stage: concepts, data: notes, text: note, curation: ../../../examples/pathways/data/curation.txt}
