package hmm

import "github.com/phenoloom/phenoloom/internal/num"

// stepsPerChunk is small enough for the CPU cache and large enough for efficient vector loops.
const stepsPerChunk = 256

// Series are sequences of observations, laid out for fitting and decoding. A step is one
// observation in one sequence; steps are counted through the sequences in their order.
type Series struct {
	x      *num.Matrix
	rows   []int32 // of x, for each step
	lags   int
	chunks []chunk
}

// A chunk is a range of complete sequences.
type chunk struct {
	first, steps int
	lengths      []int
	blocks       []block // by number of available lags
}

// A block stores the steps of a chunk that have the same number of available lags. The terms of a step
// are the intercept, the lagged observations from the most recent, and the current observation.
type block struct {
	steps  []int       // relative to chunk.first
	byStep *num.Matrix // a row of terms for each step
	byTerm *num.Matrix // the transpose
}

// NewSeries returns the sequences whose observations are the listed rows of x. None may be empty.
// A row may be in any number of them.
func NewSeries(x *num.Matrix, sequences [][]int32, lags int) *Series {
	s := &Series{x: x, lags: lags}
	first, from := 0, 0
	for i, rows := range sequences {
		s.rows = append(s.rows, rows...)
		if len(s.rows)-first >= stepsPerChunk || i == len(sequences)-1 {
			s.chunks = append(s.chunks, s.newChunk(first, sequences[from:i+1]))
			first, from = len(s.rows), i+1
		}
	}
	return s
}

// Rows returns the row index of each step. The caller must not modify them.
func (s *Series) Rows() []int32 { return s.rows }

// countTerms returns the number of terms in a step with lagCount available lags.
func (s *Series) countTerms(lagCount int) int { return 1 + (lagCount+1)*s.x.Cols }

func (s *Series) newChunk(first int, sequences [][]int32) chunk {
	c := chunk{first: first, blocks: make([]block, s.lags+1)}
	for _, rows := range sequences {
		for t := range rows {
			b := &c.blocks[min(t, s.lags)]
			b.steps = append(b.steps, c.steps+t)
		}
		c.lengths, c.steps = append(c.lengths, len(rows)), c.steps+len(rows)
	}
	for lagCount := range c.blocks {
		s.fillBlock(&c.blocks[lagCount], first, lagCount)
	}
	return c
}

func (s *Series) fillBlock(b *block, first, lagCount int) {
	b.byStep, b.byTerm = num.NewMatrix(len(b.steps), s.countTerms(lagCount)), num.NewMatrix(s.countTerms(lagCount), len(b.steps))
	for i, step := range b.steps {
		terms := b.byStep.Row(i)[:1]
		terms[0] = 1
		for lag := 1; lag <= lagCount; lag++ {
			terms = append(terms, s.x.Row(int(s.rows[first+step-lag]))...)
		}
		for j, v := range append(terms, s.x.Row(int(s.rows[first+step]))...) {
			b.byTerm.Set(j, i, v)
		}
	}
}
