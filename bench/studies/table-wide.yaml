version: 1

params:
  path: wide-2000.csv

steps:
  features: {stage: read, path: $(params.path), subject: person_id}
  means: {stage: aggregate, data: features, by: [site], mean: [x1, x1000, x2000]}
