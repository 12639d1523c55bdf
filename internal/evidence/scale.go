package evidence

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A Transform is a monotone function that reduces the skewness of a feature.
type Transform string

// The transforms. The last two apply only to non-negative features.
const (
	Identity   Transform = "identity"
	SquareRoot Transform = "sqrt"
	Logarithm  Transform = "log"
)

// tailStart is the z-score beyond which values are compressed logarithmically, to limit the influence of outliers.
const tailStart = 3

// A Scale maps a feature to z-scores: (Transform(x + Shift) − Center) / Spread, with compressed tails.
type Scale struct {
	Transform Transform `json:"transform"`
	Shift     float64   `json:"shift"`
	Center    float64   `json:"center"`
	Spread    float64   `json:"spread"`
}

// transform returns the transformed value and the log of its derivative. x + Shift is clamped to the transform's domain.
func (s Scale) transform(x float64) (y, logDerivative float64) {
	const minArgument = 1e-300
	if s.Transform == Identity || math.IsNaN(x) {
		return x, 0
	}
	x = max(x+s.Shift, minArgument)
	logarithm := num.Log(x)
	if s.Transform == SquareRoot {
		return 2 * math.Sqrt(x), -logarithm / 2
	}
	return logarithm, -logarithm
}

func (s Scale) standardize(values []float64) []float64 {
	scores := make([]float64, len(values))
	for i, x := range values {
		y, _ := s.transform(x)
		z := (y - s.Center) / s.Spread
		if excess := math.Abs(z) - tailStart; excess > 0 {
			z = math.Copysign(tailStart+num.Log1p(excess), z)
		}
		scores[i] = z
	}
	return scores
}

func standardizeColumns(scales []Scale, columns [][]float64) [][]float64 {
	scores := make([][]float64, len(columns))
	for j, column := range columns {
		scores[j] = scales[j].standardize(column)
	}
	return scores
}

// fitScales selects the transform of each column under which it is most likely to be normal within each label (Box and Cox 1964).
func fitScales(columns [][]float64, labels []int32) []Scale {
	scales := make([]Scale, len(columns))
	for j, column := range columns {
		var values []float64
		var valueLabels []int32
		for i, x := range column {
			if !math.IsNaN(x) {
				values, valueLabels = append(values, x), append(valueLabels, labels[i])
			}
		}
		scales[j] = fitScale(values, valueLabels)
	}
	return scales
}

func fitScale(values []float64, labels []int32) Scale {
	candidates := []Scale{{Transform: Identity}}
	if minimum := slices.Min(values); minimum >= 0 {
		shift := 0.0
		if minimum == 0 {
			shift = num.Mean(values) / 4
		}
		candidates = append(candidates, Scale{Transform: SquareRoot, Shift: shift}, Scale{Transform: Logarithm, Shift: shift})
		if sorted := slices.Sorted(slices.Values(values)); isLeftCensored(sorted) {
			candidates = []Scale{selectCensoredScale(sorted, append(candidates, Scale{Transform: Logarithm, Shift: num.Mean(values)}))}
		}
	}
	var best Scale
	bestLoglik, transformed := math.Inf(-1), make([]float64, len(values))
	for i, scale := range candidates {
		loglik := 0.0
		for row, x := range values {
			y, logDerivative := scale.transform(x)
			transformed[row], loglik = y, loglik+logDerivative
		}
		loglik -= float64(float64(len(values)) / 2 * num.Log(sumSquaresWithin(transformed, labels)))
		if i == 0 || loglik > bestLoglik {
			scale.Center, scale.Spread = num.Mean(transformed), math.Sqrt(num.Variance(transformed))
			best, bestLoglik = scale, loglik
		}
	}
	return best
}

// isLeftCensored reports whether more than a tenth of the values, but not all, are tied at the minimum.
func isLeftCensored(sorted []float64) bool {
	n := len(sorted)
	return n >= MinSupport && sorted[n/10] == sorted[0] && sorted[n-1] > sorted[0]
}

// selectCensoredScale returns the candidate whose normal Q–Q plot of the values above the minimum is most nearly linear.
// The Box–Cox likelihood would treat a tied minimum as exact, and select a transform that separates it as a mode.
func selectCensoredScale(sorted []float64, candidates []Scale) Scale {
	censoredCount := slices.IndexFunc(sorted, func(x float64) bool { return x > sorted[0] })
	uncensored := sorted[censoredCount:]
	quantiles, transformed := make([]float64, len(uncensored)), make([]float64, len(uncensored))
	for i := range quantiles {
		quantiles[i] = num.NormalQuantile((float64(censoredCount+i) + 0.5) / float64(len(sorted)))
	}
	meanQuantile := num.Mean(quantiles)
	for i := range quantiles {
		quantiles[i] -= meanQuantile
	}
	best, bestLinearity := candidates[0], 0.0
	for _, scale := range candidates {
		for i, x := range uncensored {
			transformed[i], _ = scale.transform(x)
		}
		// This is proportional to the correlation of the plot.
		if linearity := num.Dot(quantiles, transformed) / math.Sqrt(num.Variance(transformed)); linearity > bestLinearity {
			best, bestLinearity = scale, linearity
		}
	}
	return best
}

func sumSquaresWithin(values []float64, labels []int32) (total float64) {
	counts := countLabels(labels, int(slices.Max(labels))+1)
	means := make([]float64, len(counts))
	for i, x := range values {
		means[labels[i]] += x / float64(counts[labels[i]])
	}
	for i, x := range values {
		residual := x - means[labels[i]]
		total += float64(residual * residual)
	}
	return total
}

// ditherTies spreads the tied z-scores in place, because rounding and detection limits would otherwise be modes.
// An interior value is spread uniformly between the midpoints to its neighbours. A tied minimum or maximum is treated
// as censored, and becomes a half-normal tail that continues the adjacent density.
func ditherTies(scores []float64, random *num.Rand) {
	sorted := slices.DeleteFunc(slices.Clone(scores), math.IsNaN)
	slices.Sort(sorted)
	n := len(sorted)
	type run struct{ start, end int }
	runs := map[float64]run{}
	for start, end := 0, 0; start < n; start = end {
		for end < n && sorted[end] == sorted[start] {
			end++
		}
		if length := end - start; length > 1 && length < n {
			runs[sorted[start]] = run{start, end}
		}
	}
	drawTail := func(bound, neighbor, reference float64, tiedCount, adjacentCount int) float64 {
		width := math.Abs(reference-bound) * float64(tiedCount) / float64(adjacentCount)
		sd := min(width*math.Sqrt(2/math.Pi), 1)
		return float64((bound+neighbor)/2) + math.Copysign(sd*random.Normal(), bound-neighbor)
	}
	for i, z := range scores {
		r, isTied := runs[z]
		tiedCount := r.end - r.start
		adjacentCount := max(min(tiedCount, (n-tiedCount)/2), 1)
		switch {
		case !isTied:
		case r.start == 0:
			scores[i] = drawTail(z, sorted[r.end], sorted[r.end+adjacentCount-1], tiedCount, adjacentCount)
		case r.end == n:
			scores[i] = drawTail(z, sorted[r.start-1], sorted[r.start-adjacentCount], tiedCount, adjacentCount)
		default:
			below, above := sorted[r.start-1], sorted[r.end]
			scores[i] = float64((z + below + float64(random.Float64()*(above-below))) / 2)
		}
	}
}
