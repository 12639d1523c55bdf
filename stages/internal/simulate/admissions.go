package simulate

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// admissions follows the structure of the cohorts of Greenwood et al. (2022). The subgroups are invented.
var admissions = generator{
	subjects: waves[0].subjects,
	columns:  append(listFeatureNames(), admissionOutcomes...),
	outcomes: admissionOutcomes,
	draw:     (*Simulate).drawAdmissions,
	present:  (*Simulate).presentAdmissions,
}

var admissionOutcomes = []string{"days", "died", "subgroup"}

const (
	followUpDays = 28
	// severityLoading is the loading of each measurement on a latent within-subgroup severity factor.
	severityLoading = 0.3
)

func (s *Simulate) drawAdmissions(env *stages.Env) (*Result, error) {
	const subjectsPerChunk = 256
	n, streams := *s.Subjects, env.Rand().Split(uint64(s.Wave))
	subjectIndices, groups, days, died := make([]int32, n), make([]int32, n), make([]int32, n), make([]bool, n)
	values := num.NewMatrix(len(features), n)
	err := env.Workers.For(n, subjectsPerChunk, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			r := streams.Split(uint64(i))
			group := r.SampleWeighted(waves[s.Wave].proportions)
			for j, v := range subgroups[group].drawPatient(r, s.Wave) {
				values.Set(j, i, v)
			}
			subjectIndices[i], groups[i], days[i] = int32(i), int32(group), followUpDays
			if died[i] = r.Float64() < subgroups[group].risk[s.Wave]; died[i] {
				days[i] = 1 + int32(min(r.IntN(followUpDays), r.IntN(followUpDays))) // the density of deaths decreases with time
			}
		}
	})
	cohort := data.NewSubjectTable(s.buildSubjectColumn(subjectIndices))
	for j, f := range features {
		cohort.Columns = append(cohort.Columns, &data.Column{Name: f.name, Kind: f.columnKind(), Values: values.Row(j)})
	}
	cohort.Columns = append(cohort.Columns, data.Integers("days", days), data.Booleans("died", died), data.Categories("subgroup", groups, listSubgroupNames()))
	return &Result{Cohort: cohort, Truth: buildSubgroupTruth(s.Wave)}, err
}

// drawPatient draws the recorded values of one patient. Missing values are NaN.
func (g subgroup) drawPatient(r *num.Rand, wave int) []float64 {
	values := make([]float64, len(features))
	severity, bloodGas := r.Normal(), r.Float64()
	for j, f := range features {
		noise := float64(severityLoading*f.direction*severity) + float64(math.Sqrt(1-severityLoading*severityLoading)*r.Normal())
		values[j] = f.drawValue(r, g.getCenter(f), noise)
		recorded := r.Float64()
		if f.bloodGas { // blood gas values are missing together
			recorded = bloodGas
		}
		if recorded < f.missingRates[wave] {
			values[j] = math.NaN()
		}
	}
	return values
}

// getCenter returns the subgroup's median of a measurement, or its probability of a condition.
func (g subgroup) getCenter(f feature) float64 {
	if override, ok := g.overrides[f.name]; ok {
		return override
	}
	return f.baseline
}

func (f feature) drawValue(r *num.Rand, center, noise float64) float64 {
	value := center + float64(f.sd*noise)
	switch {
	case f.columnKind() == data.Boolean && r.Float64() < center:
		return 1
	case f.columnKind() == data.Boolean:
		return 0
	case f.skewed:
		value = center * num.Exp(f.sd*noise)
	}
	return math.Round(min(max(value, f.low), f.high)*f.stepsPerUnit) / f.stepsPerUnit
}

func (f feature) columnKind() data.Kind {
	switch f.stepsPerUnit {
	case 0:
		return data.Boolean
	case 1:
		return data.Integer
	}
	return data.Number
}

func listFeatureNames() (names []string) {
	for _, f := range features {
		names = append(names, f.name)
	}
	return names
}

func listSubgroupNames() (names []string) {
	for _, g := range subgroups {
		names = append(names, g.name)
	}
	return names
}

// buildSubgroupTruth returns one row per subgroup: its proportion, risk of death and expected values.
func buildSubgroupTruth(wave int) *data.Table {
	column := func(name string, extract func(subgroup) float64) *data.Column {
		values := make([]float64, len(subgroups))
		for i, g := range subgroups {
			values[i] = extract(g)
		}
		return data.Numbers(name, values)
	}
	truth := data.NewTable(data.Texts("subgroup", listSubgroupNames()), data.Numbers("share", slices.Clone(waves[wave].proportions)),
		column("risk", func(g subgroup) float64 { return g.risk[wave] }))
	for _, f := range features {
		truth.Columns = append(truth.Columns, column(f.name, func(g subgroup) float64 { return g.getCenter(f) }))
	}
	return truth
}

func (s *Simulate) presentAdmissions(r *Result) figure.Section {
	t := figure.Table{
		Name: "subgroups", Title: "Simulated subgroups",
		Header: []figure.Text{figure.NewText("Subgroup"), figure.NewText("Proportion, %"), figure.NewText("Risk of death, %")},
	}
	for i, g := range subgroups {
		t.Rows = append(t.Rows, []figure.Text{
			figure.NewText(g.name), figure.Textf("%.0f", 100*waves[s.Wave].proportions[i]), figure.Textf("%.0f", 100*g.risk[s.Wave]),
		})
	}
	return figure.Section{
		Method: figure.Textf("We simulated %v hospital admissions from %d subgroups, each with its own risk of death within %d days.",
			figure.NewCount(r.Subjects), len(subgroups), followUpDays),
		Tables: []figure.Table{t},
	}
}
