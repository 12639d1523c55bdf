package clusters

import (
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/lca"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// LatentClasses is the model of the lca stage.
type LatentClasses struct {
	lca.Model
	// IsAggregate is set if every class, continuous feature within a class, and level has at least minShareableCount rows.
	IsAggregate bool `json:"aggregate"`
}

// IsShareable implements [stages.ShareableModel].
func (m *LatentClasses) IsShareable() bool { return m.IsAggregate }

// TypeName implements [data.Value].
func (*LatentClasses) TypeName() string { return "latent class model" }

// Apply implements [stages.Model].
func (m *LatentClasses) Apply(env *stages.Env, t *data.Table) (*data.Table, error) {
	x, err := readMixedFeatures(env, t, m.Features)
	if err != nil {
		return nil, err
	}
	clusters, _, err := m.classifyRows(env, &t.Rows, x)
	return clusters, err
}

func readMixedFeatures(env *stages.Env, t *data.Table, features []lca.Feature) (*num.Matrix, error) {
	x := num.NewMatrix(t.Len, len(features))
	for j, f := range features {
		values, unknownCount, err := readIncompleteFeature(t, f.Name, f.Levels, math.NaN())
		switch {
		case err != nil:
			return nil, err
		case unknownCount == 0:
		case unknownCount == t.Len-t.Column(f.Name).CountMissing():
			return nil, fmt.Errorf("no value of column %q is a level of the model; recode it to the labels of the training cohort", f.Name)
		default:
			env.Warnf("in %d of %d rows %q has a level that is not in the model, and is treated as missing", unknownCount, t.Len, f.Name)
		}
		for i, v := range values {
			x.Set(i, j, v)
		}
	}
	return x, nil
}

// classifyRows returns the most probable class of each row of x, and the probabilities with one row per class.
func (m *LatentClasses) classifyRows(env *stages.Env, rows *data.Rows, x *num.Matrix) (*data.Table, *num.Matrix, error) {
	posteriors, err := m.ComputePosteriors(env.Workers, x)
	if err != nil {
		return nil, nil, err
	}
	labels, probabilities, emptyRowCount := make([]int32, x.Rows), make([]float64, x.Rows), 0
	for i := range labels {
		for c := range m.Classes {
			if p := posteriors.At(c, i); p > probabilities[i] {
				labels[i], probabilities[i] = int32(c), p
			}
		}
		if !slices.ContainsFunc(x.Row(i), func(v float64) bool { return !math.IsNaN(v) }) {
			labels[i], probabilities[i] = -1, math.NaN()
			emptyRowCount++
		}
	}
	if emptyRowCount > 0 {
		env.Warnf("%d of %d rows have no observed feature, and therefore no class", emptyRowCount, x.Rows)
	}
	return rows.With(geometry.NewNumberedCategory("cluster", labels, len(m.Classes)), data.Numbers("probability", probabilities)), posteriors, nil
}

// summarize sets the outputs and metrics that derive from the posterior probabilities.
func (r *LCAResult) summarize(x, posteriors *num.Matrix) {
	k, labels := len(r.Model.Classes), r.Clusters.Columns[0]
	sizes, rowCount := geometry.CountByCode(labels.Codes, k), float64(x.Rows-labels.CountMissing())
	r.Sizes = data.NewTable(geometry.NewNumberedCategory("cluster", geometry.MakeIndexRange[int32](k), k), data.Integers("n", sizes),
		data.Numbers("weight", analysis.Map(r.Model.Classes, func(c lca.Class) float64 { return c.Weight })))
	r.MinClusterSize, r.BIC = slices.Min(sizes), float64(2*r.Loglik)-float64(float64(r.ParameterCount)*num.Log(rowCount))
	r.Posteriors = r.Clusters.With()
	entropy := 0.0
	var profiles []profileRow
	for c, label := range labels.Levels {
		r.Posteriors.Columns = append(r.Posteriors.Columns, data.Numbers(formatPosteriorName(label), posteriors.Row(c)))
		for i, p := range posteriors.Row(c) {
			if p > 0 && !labels.IsMissing(i) {
				entropy -= float64(p * num.Log(p))
			}
		}
		profiles = append(profiles, r.Model.describeClass(c, label, x, posteriors.Row(c))...)
	}
	if k > 1 {
		r.Entropy = new(1 - entropy/(rowCount*num.Log(float64(k))))
	}
	r.Model.IsAggregate = r.MinClusterSize >= minShareableCount && !hasSmallProfile(profiles)
	r.Profiles = analysis.BuildTable(profiles, "cluster feature level n estimate sd")
}

// profileRow is a row of the profiles table.
type profileRow struct {
	Cluster, Feature, Level string
	N                       int
	Estimate, SD            float64
}

// hasSmallProfile reports whether a mean, or a level over all classes, has fewer than minShareableCount rows.
func hasSmallProfile(profiles []profileRow) bool {
	levelCounts := map[[2]string]int{}
	for _, p := range profiles {
		levelCounts[[2]string{p.Feature, p.Level}] += p.N
	}
	return slices.ContainsFunc(profiles, func(p profileRow) bool {
		return p.Level == "" && p.N < minShareableCount || levelCounts[[2]string{p.Feature, p.Level}] < minShareableCount
	})
}

func (m *LatentClasses) describeClass(c int, label string, x *num.Matrix, posteriors []float64) (rows []profileRow) {
	observedCounts := make([]float64, x.Cols)
	for i, p := range posteriors {
		for j, v := range x.Row(i) {
			if !math.IsNaN(v) {
				observedCounts[j] += p
			}
		}
	}
	for j, d := range m.Classes[c].Distributions {
		f := m.Features[j]
		if f.IsContinuous() {
			rows = append(rows, profileRow{label, f.Name, "", int(math.Round(observedCounts[j])), f.Center + float64(f.Scale*d.Mean), f.Scale * math.Sqrt(d.Variance)})
		}
		for level, p := range d.Probabilities {
			rows = append(rows, profileRow{label, f.Name, f.Levels[level], int(math.Round(observedCounts[j] * p)), p, math.NaN()})
		}
	}
	return rows
}
