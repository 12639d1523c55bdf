version: 1
params: {size: 27985} # patients, of whom about 38% have enough data

steps:
  biobank: {stage: simulate, kind: series, subjects: $(params.size)}
  found:
    use: progression
    measurements: biobank
    patients: biobank.patients
    diagnoses: biobank.diagnoses
    features: [egfr]
    time: date
    numbers: [age]
    categories: [male, ancestry]
