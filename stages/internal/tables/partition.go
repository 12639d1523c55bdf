package tables

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// groupingBytesPerRow is the memory that grouping takes in addition to the cells.
const groupingBytesPerRow = 32

// forEachPartition groups the rows of t by keys, and passes the groups to visit in their order: all at once if
// they fit in memory, and otherwise in ranges of the first key. The groups do not depend on the partitioning.
func forEachPartition(env *stages.Env, t *data.Table, keys []string, visit func(*grouping) error) error {
	partitionCount := 1
	if size := t.LazyBytes(); size > 0 && env.MemoryLimit > 0 {
		partitionCount += int(stages.WorkingSetFactor * (size + groupingBytesPerRow*int64(t.Len)) / env.MemoryLimit)
	}
	if partitionCount == 1 {
		loaded, err := t.Load(env.Workers)
		if err != nil {
			return err
		}
		return visit(newGroupingFromCodes(loaded, encodeKeys(loaded, keys)))
	}
	ranks, err := rankKeys(t, keys)
	if err != nil {
		return err
	}
	bounds, err := chooseBounds(env, ranks.Columns[0], partitionCount)
	for i := 1; i < len(bounds) && err == nil; i++ {
		var g *grouping
		if g, err = loadPartition(env, t, ranks, bounds[i-1], bounds[i]); g != nil {
			err = visit(g)
		}
	}
	return err
}

// rankKeys returns a numeric column for each key, whose values sort as the groups do.
func rankKeys(t *data.Table, keys []string) (*data.Table, error) {
	ranks := &data.Table{Len: t.Len}
	for _, name := range keys {
		key := t.Column(name)
		if key == t.Subject {
			byCode, err := rankByAppearance(key)
			if err != nil {
				return nil, err
			}
			key = data.Numbers(name, byCode).TakeByCode(key)
		} else if key.Kind.IsDictionaryEncoded() {
			levels := data.Column{Kind: key.Kind, Levels: key.Levels, Codes: column.NewFullBitset(len(key.Levels)).Indices()}
			key = data.Numbers(name, levels.SortKeys()).TakeByCode(key)
		}
		ranks.Columns = append(ranks.Columns, key)
	}
	return ranks, nil
}

// rankByAppearance numbers the levels of subject from 1, in order of first appearance.
func rankByAppearance(subject *data.Column) ([]float64, error) {
	ranks, count := make([]float64, len(subject.Levels)), 0.0
	return ranks, subject.Scan(parallel.Workers{}, func(_ int, batch *data.Column) error {
		for _, code := range batch.Codes {
			if ranks[code] == 0 {
				count++
				ranks[code] = count
			}
		}
		return nil
	})
}

// chooseBounds returns the quantiles of a sample of ranks, from -Inf to +Inf.
func chooseBounds(env *stages.Env, ranks *data.Column, partitionCount int) ([]float64, error) {
	const samplesPerPartition = 256
	rows := make([]int32, samplesPerPartition*partitionCount)
	for i := range rows {
		rows[i] = int32(int64(i) * int64(ranks.Len()) / int64(len(rows)))
	}
	sample, err := ranks.Take(rows).Load(env.Workers)
	if err != nil {
		return nil, err
	}
	values := slices.DeleteFunc(sample.Values, math.IsNaN)
	slices.Sort(values)
	bounds := []float64{math.Inf(-1)}
	for i := samplesPerPartition; i < len(values); i += samplesPerPartition {
		bounds = append(bounds, values[i])
	}
	return slices.Compact(append(bounds, math.Inf(1))), nil
}

// loadPartition groups the rows whose first rank is at least low and below high. It returns nil if there are none.
// The last partition, whose high is +Inf, includes the missing ranks.
func loadPartition(env *stages.Env, t, ranks *data.Table, low, high float64) (*grouping, error) {
	isLast := math.IsInf(high, 1)
	rows, err := findRows(env, ranks.Columns[0], func(rank float64) bool { return rank >= low && rank < high || isLast && !(rank < high) })
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	partition, partitionRanks := t.Take(rows), ranks.Take(rows)
	size := partition.LazyBytes() + partitionRanks.LazyBytes() + groupingBytesPerRow*int64(len(rows))
	if err := env.RequireMemory(size, "list first under by a column with many distinct values, such as the subject"); err != nil {
		return nil, err
	}
	if partitionRanks, err = partitionRanks.Load(env.Workers); err != nil {
		return nil, err
	}
	codes := encodeKeys(partitionRanks, listColumnNames(ranks))
	if partition, err = partition.Load(env.Workers); err != nil {
		return nil, err
	}
	return newGroupingFromCodes(partition, codes), nil
}

// findRows returns the rows whose value in c, which may be lazy, satisfies predicate.
func findRows(env *stages.Env, c *data.Column, predicate func(float64) bool) ([]int32, error) {
	rows := column.NewBitset(c.Len())
	if err := c.Scan(env.Workers, func(start int, batch *data.Column) error {
		rows.Slice(start, start+batch.Len()).AddWhere(batch.Values, predicate)
		return nil
	}); err != nil {
		return nil, err
	}
	return listRows(env, rows)
}

// listRows returns the indices in rows, if the memory budget allows for them and for their row numbers.
func listRows(env *stages.Env, rows column.Bitset) ([]int32, error) {
	const bytesPerRow = 8
	if err := env.RequireMemory(bytesPerRow*int64(rows.Count()), "put the most selective condition first"); err != nil {
		return nil, err
	}
	return rows.Indices(), nil
}

// countInBatches returns the sum of count over the batches of t.
func countInBatches(env *stages.Env, t *data.Table, count func(batch *data.Table) int) (int, error) {
	var total atomic.Int64
	err := t.Scan(env.Workers, data.BatchRows, func(_ int, batch *data.Table) error {
		total.Add(int64(count(batch)))
		return nil
	})
	return int(total.Load()), err
}

// countMissing is [data.Column.CountMissing] for a column that may be lazy.
func countMissing(env *stages.Env, c *data.Column) (int, error) {
	return countInBatches(env, data.NewTable(c), func(batch *data.Table) int { return batch.Columns[0].CountMissing() })
}
