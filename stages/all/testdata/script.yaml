version: 1
name: script
steps:
  visits: {stage: read, path: ../../../examples/trajectories/data/pbcseq.csv, subject: id}
  subject:
    stage: script
    path: script.sh
    data: visits
    columns: [sex, bili, day]
    with: {day: 0}
    depends: script.awk
