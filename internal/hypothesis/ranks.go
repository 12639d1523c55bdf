package hypothesis

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/num"
)

// computeRankSums ranks the pooled samples, giving tied values their mean rank. It returns each sample's sum of
// ranks minus its expectation, and the variance of the ranks, which is n(n+1)/12 if none are tied.
func computeRankSums(samples ...[]float64) (excess []float64, variance float64, tied bool) {
	var sampleIndex []int32
	for g, x := range samples {
		sampleIndex = append(sampleIndex, slices.Repeat([]int32{int32(g)}, len(x))...)
	}
	order, sorted := followup.Sort(slices.Concat(samples...))
	n := len(sorted)
	excess = make([]float64, len(samples))
	for lo, hi := 0, 0; lo < n; lo = hi {
		for hi < n && sorted[hi] == sorted[lo] {
			hi++
		}
		centered := float64(float64(lo+hi-n) / 2)
		for _, i := range order[lo:hi] {
			excess[sampleIndex[i]] += centered
		}
		variance += float64(float64(hi-lo) * centered * centered)
		tied = tied || hi-lo > 1
	}
	return excess, variance / float64(n-1), tied
}

// Kruskal is the Kruskal–Wallis test, corrected for ties. Empty samples are ignored.
func Kruskal(samples [][]float64) Test {
	if samples = dropEmptySamples(samples); len(samples) < 2 {
		return UndefinedTest()
	}
	excess, variance, _ := computeRankSums(samples...)
	if variance == 0 {
		return UndefinedTest()
	}
	h := 0.0
	for g, e := range excess {
		h += e * e / float64(len(samples[g]))
	}
	h /= variance
	df := float64(len(samples) - 1)
	return Test{h, df, nan, num.ChiSquareSF(h, df)}
}

// minNormalSize is the sample size from which the normal approximation of the rank sum is used.
const minNormalSize = 50

// Wilcoxon is the rank-sum test. Its statistic is the number of pairs in which x exceeds y, ties counting
// half. The p-value is exact if both samples have fewer than 50 values and none are tied. Otherwise it is
// the normal approximation, corrected for ties and, if continuity is set, for continuity.
func Wilcoxon(x, y []float64, alternative Alternative, continuity bool) Test {
	if len(x) == 0 || len(y) == 0 {
		return UndefinedTest()
	}
	excess, variance, tied := computeRankSums(x, y)
	if variance == 0 {
		return UndefinedTest()
	}
	pairs := float64(len(x)) * float64(len(y))
	w := excess[0] + float64(pairs/2)
	if !tied && max(len(x), len(y)) < minNormalSize {
		counts := countRankSums(len(x), len(y))
		total := num.Sum(counts)
		return Test{w, nan, nan, alternative.selectPValue(num.Sum(counts[:int(w)+1])/total, num.Sum(counts[int(w):])/total)}
	}
	sd, correction := math.Sqrt(variance*pairs/float64(len(x)+len(y))), 0.0
	if continuity {
		correction = 0.5
	}
	return Test{w, nan, nan, alternative.selectPValue(num.NormalCDF((excess[0]+correction)/sd), num.NormalCDF((correction-excess[0])/sd))}
}

// countRankSums returns how many orderings of m and n values give each statistic from 0 to mn.
// The largest value belongs either to the first sample, where it adds j to the statistic, or to the second.
func countRankSums(m, n int) []float64 {
	counts := make([][]float64, m+1) // counts[i] is for sample sizes i and j
	for i := range counts {
		counts[i] = make([]float64, i*n+1)
		counts[i][0] = 1
	}
	for j := 1; j <= n; j++ {
		for i := 1; i <= m; i++ {
			num.Axpy(1, counts[i-1][:(i-1)*j+1], counts[i][j:i*j+1])
		}
	}
	return counts[m]
}
