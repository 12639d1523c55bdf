// Package linkage finds the records of two tables that describe the same subjects. Equal ids are no evidence
// by themselves, so it reports matches only if their values agree more often than chance explains.
package linkage

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A Record holds the hash of each column's value for one subject. Missing values are [Missing].
type Record struct {
	ID     string // empty if the table has no subject column
	Values []uint64
}

// Missing is the hash of a missing value.
const Missing = 0

// A Pair holds the indices of one subject's records in the two tables.
type Pair [2]int

// logSignificance is -log(1e-4), where 1e-4 bounds the probability that a test accepts chance matches.
const logSignificance = 9.21

// FindPairs returns the records of a and b that describe the same subjects. All must have the same columns.
func FindPairs(a, b []Record) []Pair {
	if len(a) == 0 || len(b) == 0 || len(a[0].Values) == 0 {
		return nil
	}
	if pairs := matchByID(a, b); pairs != nil {
		return pairs
	}
	return matchByValues(a, b)
}

// matchByID returns the records with equal ids whose values mostly agree, so that a later extract may have
// corrected or updated some. The null distribution comes from pairing each record with those of other ids.
func matchByID(a, b []Record) (pairs []Pair) {
	indexByID := make(map[string]int, len(b))
	for j, record := range b {
		indexByID[record.ID] = j
	}
	var candidates []Pair
	for i, record := range a {
		if j, found := indexByID[record.ID]; found && record.ID != "" {
			candidates = append(candidates, Pair{i, j})
		}
	}
	if candidates == nil {
		return nil
	}
	weights := computeWeights(a, b)
	for _, pair := range candidates {
		if valuesAgree(a[pair[0]], b[pair[1]], weights) {
			pairs = append(pairs, pair)
		}
	}
	if pairs == nil {
		return nil
	}
	const maxComparisons, minOffsets, maxOffsets = 20_000_000, 20, 2000
	offsetCount, chanceCount := min(len(b)-1, maxOffsets, max(minOffsets, maxComparisons/len(candidates))), 0
	for _, pair := range candidates {
		for offset := 1; offset <= offsetCount; offset++ {
			if valuesAgree(a[pair[0]], b[(pair[1]+offset)%len(b)], weights) {
				chanceCount++
			}
		}
	}
	// One match suffices if there is no chance match, and it has the equivalent of several continuous values.
	const minWeight = 3
	isUnique := chanceCount == 0 && num.Sum(weights) >= minWeight && slices.ContainsFunc(pairs, func(pair Pair) bool {
		return slices.Equal(a[pair[0]].Values, b[pair[1]].Values)
	})
	if isUnique || exceedsChance(len(pairs), len(pairs)+chanceCount, 1/float64(offsetCount+1)) {
		return pairs
	}
	return nil
}

// computeWeights returns, for each column, the probability that a random record of a and one of b differ in it.
// It is zero for a column that is constant in a, with a value that b lacks, such as the name of a site.
func computeWeights(a, b []Record) []float64 {
	weights := make([]float64, len(a[0].Values))
	for k := range weights {
		counts, equalCount := map[uint64]int{}, 0
		for _, record := range a {
			counts[record.Values[k]]++
		}
		for _, record := range b {
			equalCount += counts[record.Values[k]]
		}
		if equalCount > 0 || len(counts) > 1 {
			weights[k] = 1 - float64(equalCount)/float64(len(a)*len(b))
		}
	}
	return weights
}

// valuesAgree reports whether the columns in which x and y have equal values hold 60% of the weight of those in which either has one.
func valuesAgree(x, y Record, weights []float64) bool {
	var equal, total float64
	for k, weight := range weights {
		switch {
		case x.Values[k] != y.Values[k]:
			total += weight
		case x.Values[k] != Missing:
			equal, total = equal+weight, total+weight
		}
	}
	return equal > 0 && 5*equal >= 3*total
}

// matchByValues returns the records whose values occur exactly once in each table. Under the null hypothesis,
// the two occurrences of a value are no more likely to be in different tables than two random records are.
func matchByValues(a, b []Record) (pairs []Pair) {
	const prime = 0x100000001b3
	hashes, indices := make([]uint64, len(a)+len(b)), map[uint64][]int{}
	for i, record := range slices.Concat(a, b) {
		for _, value := range record.Values {
			hashes[i] = (hashes[i] ^ hashes[i]>>32 ^ value) * prime
		}
		if len(indices[hashes[i]]) <= 2 {
			indices[hashes[i]] = append(indices[hashes[i]], i)
		}
	}
	duplicateCount := 0
	for i, hash := range hashes {
		if group := indices[hash]; len(group) == 2 && group[0] == i {
			if duplicateCount++; i < len(a) && group[1] >= len(a) {
				pairs = append(pairs, Pair{i, group[1] - len(a)})
			}
		}
	}
	n := float64(len(hashes))
	if exceedsChance(len(pairs), duplicateCount, 2*float64(len(a)*len(b))/(n*(n-1))) {
		return pairs
	}
	return nil
}

// exceedsChance tests successCount against a binomial distribution, with the Chernoff bound on its upper tail.
func exceedsChance(successCount, trialCount int, probability float64) bool {
	k, n := float64(successCount), float64(trialCount)
	if k <= n*probability {
		return false
	}
	divergence := float64(k * num.Log(k/(n*probability)))
	if k < n {
		divergence += float64((n - k) * num.Log((n-k)/(n*(1-probability))))
	}
	return divergence > logSignificance
}
