version: 1
params: {size: 13623} # visits

steps:
  visits: {stage: read, path: followed-$(params.size).csv, subject: id, outcomes: [futime, died]}
  found:
    use: trajectories
    visits: visits
    features: [x1, x2, x3, x4, x5, x6, x7]
    time: day
    advanced: complication == 1
    follow_up: futime
    event: died == 1
    landmark: 2000
