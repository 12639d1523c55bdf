version: 1

steps:
  labs: {stage: read, path: labs-10m.csv, subject: id, columns: [day, test, value]}
  kept: {stage: filter, data: labs, where: value > 5 and day < 270}
  wide: {stage: pivot, data: kept, by: day, names: test, values: value}
