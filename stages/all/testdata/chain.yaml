version: 1
name: chain
steps:
  visits: {stage: read, path: ../../../examples/trajectories/data/pbcseq.csv, subject: id}
  courses: {stage: course, data: visits, time: day, columns: [albumin], until: 730}
  groups: {stage: evidence, data: courses, resamples: 1}
  subject: {stage: chain, first: courses.model, second: groups.model, data: visits, labels: groups}
