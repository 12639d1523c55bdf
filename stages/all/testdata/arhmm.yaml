version: 1
name: arhmm
steps:
  cohort: {stage: simulate, kind: trajectories, subjects: 90}
  subject: {stage: arhmm, data: cohort, columns: [X, Y], time: time, describe: [state], states: 3, restarts: 2, iterations: 8}
