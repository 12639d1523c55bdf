package simulate

// A feature is a measurement or a binary condition recorded on admission.
type feature struct {
	name         string
	baseline     float64 // the median, or the probability of a condition, unless a subgroup overrides it
	sd           float64 // within a subgroup; of the logarithm if skewed
	skewed       bool
	direction    float64 // 1 if it increases with severity, -1 if it decreases
	low, high    float64
	stepsPerUnit float64    // recordable values per unit; 0 for a condition
	missingRates [3]float64 // the missing fraction in each wave
	bloodGas     bool
}

var (
	vitalSignMissingRates = [3]float64{0.04, 0.02, 0.02}
	labMissingRates       = [3]float64{0.08, 0.05, 0.06}
	historyMissingRates   = [3]float64{0.03, 0.08, 0.02}
	sparseMissingRates    = [3]float64{0.3, 0.12, 0.1}
	bloodGasMissingRates  = [3]float64{0.36, 0.43, 0.42}
)

// features starts with the paper's 28 features.
var features = []feature{
	{name: "age", baseline: 70, sd: 8, direction: 1, low: 18, high: 104, stepsPerUnit: 1},
	{name: "male", baseline: 0.55},
	{name: "bmi", baseline: 26.5, sd: 0.12, skewed: true, direction: 1, low: 13, high: 70, stepsPerUnit: 10, missingRates: sparseMissingRates},
	{name: "frailty", baseline: 3.5, sd: 0.9, direction: 1, low: 1, high: 9, stepsPerUnit: 1, missingRates: labMissingRates},
	{name: "cough", baseline: 0.8, missingRates: historyMissingRates},
	{name: "delirium", baseline: 0.03, missingRates: historyMissingRates},
	{name: "fever", baseline: 0.2, missingRates: historyMissingRates},
	{name: "cancer", baseline: 0.02},
	{name: "cvd", baseline: 0.2},
	{name: "dementia", baseline: 0.02},
	{name: "alt", baseline: 22, sd: 0.4, skewed: true, direction: 1, low: 3, high: 2000, stepsPerUnit: 1, missingRates: sparseMissingRates},
	{name: "base_excess", baseline: 0.5, sd: 1.8, direction: -1, low: -30, high: 30, stepsPerUnit: 10, missingRates: bloodGasMissingRates, bloodGas: true},
	{name: "crp", baseline: 60, sd: 0.5, skewed: true, direction: 1, low: 1, high: 700, stepsPerUnit: 1, missingRates: labMissingRates},
	{name: "dbp", baseline: 76, sd: 8, direction: -1, low: 25, high: 150, stepsPerUnit: 1, missingRates: vitalSignMissingRates},
	{name: "egfr", baseline: 74, sd: 11, direction: -1, low: 3, high: 130, stepsPerUnit: 1, missingRates: labMissingRates},
	{name: "fio2", baseline: 0.22, sd: 0.18, skewed: true, direction: 1, low: 0.21, high: 1, stepsPerUnit: 100, missingRates: labMissingRates},
	{name: "ph", baseline: 7.42, sd: 0.03, direction: -1, low: 6.8, high: 7.7, stepsPerUnit: 100, missingRates: bloodGasMissingRates, bloodGas: true},
	{name: "hb", baseline: 133, sd: 11, direction: -1, low: 40, high: 200, stepsPerUnit: 1, missingRates: labMissingRates},
	{name: "hco3", baseline: 24.5, sd: 1.8, direction: -1, low: 5, high: 50, stepsPerUnit: 10, missingRates: bloodGasMissingRates, bloodGas: true},
	{name: "heart_rate", baseline: 85, sd: 10, direction: 1, low: 30, high: 200, stepsPerUnit: 1, missingRates: vitalSignMissingRates},
	{name: "lactate", baseline: 1.4, sd: 0.28, skewed: true, direction: 1, low: 0.3, high: 20, stepsPerUnit: 10, missingRates: bloodGasMissingRates, bloodGas: true},
	{name: "lymphocytes", baseline: 1, sd: 0.3, skewed: true, direction: -1, low: 0.05, high: 10, stepsPerUnit: 100, missingRates: labMissingRates},
	{name: "nl_ratio", baseline: 5.5, sd: 0.38, skewed: true, direction: 1, low: 0.3, high: 90, stepsPerUnit: 10, missingRates: labMissingRates},
	{name: "spo2", baseline: 96, sd: 1.7, direction: -1, low: 50, high: 100, stepsPerUnit: 1, missingRates: vitalSignMissingRates},
	{name: "resp_rate", baseline: 19, sd: 0.13, skewed: true, direction: 1, low: 8, high: 60, stepsPerUnit: 1, missingRates: vitalSignMissingRates},
	{name: "sbp", baseline: 129, sd: 12, direction: -1, low: 50, high: 240, stepsPerUnit: 1, missingRates: vitalSignMissingRates},
	{name: "temperature", baseline: 36.9, sd: 0.5, direction: 1, low: 32, high: 42, stepsPerUnit: 10, missingRates: vitalSignMissingRates},
	{name: "urea", baseline: 6.5, sd: 0.28, skewed: true, direction: 1, low: 1, high: 70, stepsPerUnit: 10, missingRates: labMissingRates},

	{name: "gcs", baseline: 15.2, sd: 0.5, direction: -1, low: 3, high: 15, stepsPerUnit: 1, missingRates: labMissingRates},
	{name: "copd", baseline: 0.2},
	{name: "diabetes", baseline: 0.24},
	{name: "potassium", baseline: 4.1, sd: 0.4, direction: 1, low: 2, high: 8, stepsPerUnit: 10, missingRates: [3]float64{1, 0.05, 0.06}},
}

// A subgroup is a latent class of patients.
type subgroup struct {
	name      string
	risk      [3]float64         // of death, in each wave
	overrides map[string]float64 // replaces the baseline, by feature name
}

// In the second validation wave, a new treatment halves the risk of the hypoxic subgroup.
var subgroups = []subgroup{
	{"mild", [3]float64{0.02, 0.02, 0.02}, map[string]float64{
		"age": 42, "frailty": 1.5, "cvd": 0.03, "crp": 12, "egfr": 102, "lymphocytes": 1.8, "nl_ratio": 2.3, "spo2": 98, "urea": 3.8, "diabetes": 0.06,
	}},
	{"febrile", [3]float64{0.08, 0.08, 0.08}, map[string]float64{
		"age": 55, "bmi": 33, "frailty": 2, "fever": 0.95, "alt": 58, "crp": 130, "egfr": 90, "heart_rate": 108, "temperature": 38.7, "urea": 4.8,
	}},
	{"vascular", [3]float64{0.17, 0.17, 0.17}, map[string]float64{
		"age": 78, "frailty": 4.5, "cvd": 0.95, "crp": 30, "dbp": 92, "egfr": 56, "heart_rate": 74, "sbp": 162, "urea": 8.5, "diabetes": 0.5,
	}},
	{"hypercapnic", [3]float64{0.25, 0.25, 0.25}, map[string]float64{
		"bmi": 34, "frailty": 5, "base_excess": 7, "fio2": 0.32, "ph": 7.34, "hb": 150, "hco3": 32, "spo2": 90, "resp_rate": 24, "copd": 0.9,
	}},
	{"cancer", [3]float64{0.33, 0.33, 0.33}, map[string]float64{
		"bmi": 22.5, "frailty": 5, "cancer": 0.95, "hb": 94, "lymphocytes": 0.42, "nl_ratio": 10, "heart_rate": 96,
	}},
	{"hypoxic", [3]float64{0.4, 0.4, 0.2}, map[string]float64{
		"age": 66, "fever": 0.8, "crp": 200, "fio2": 0.6, "ph": 7.47, "heart_rate": 106, "nl_ratio": 13, "spo2": 88, "resp_rate": 32, "temperature": 37.8,
	}},
	{"frail", [3]float64{0.47, 0.47, 0.47}, map[string]float64{
		"age": 87, "bmi": 22, "frailty": 7.2, "cough": 0.3, "delirium": 0.85, "cvd": 0.6, "dementia": 0.9, "egfr": 58, "urea": 10.5, "gcs": 13.8,
	}},
	{"renal", [3]float64{0.62, 0.62, 0.62}, map[string]float64{
		"age": 77, "frailty": 5.5, "cvd": 0.8, "base_excess": -8, "crp": 130, "dbp": 58, "egfr": 20, "ph": 7.29, "hb": 112, "hco3": 17,
		"lactate": 3.6, "sbp": 100, "urea": 25, "gcs": 14.4, "diabetes": 0.6, "potassium": 5.4,
	}},
}

// waves lists the sizes of the paper's training cohort and two validation cohorts. The last cohort is the youngest.
var waves = [3]struct {
	subjects    int
	proportions []float64 // of each subgroup
}{
	{6099, []float64{0.16, 0.17, 0.16, 0.08, 0.09, 0.13, 0.13, 0.08}},
	{996, []float64{0.14, 0.16, 0.15, 0.08, 0.09, 0.13, 0.17, 0.08}},
	{1011, []float64{0.29, 0.22, 0.12, 0.06, 0.07, 0.12, 0.08, 0.04}},
}
