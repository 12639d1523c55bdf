package modularity

// fixedOne is 1 in the fixed-point arithmetic of the relaxation.
const fixedOne = 1 << 28

// A relaxation is a linear program whose optimum bounds every partition's score.
// Each pair of nodes has a co-membership variable x in [0, 1], and the objective is
// to maximize the sum of gain × x subject to the [star] inequalities.
//
// It is solved through its dual, by a proximal coordinate method (after Hildreth
// 1957). Each star has a Lagrange multiplier, which adjusts the gains of its pairs.
// Any nonnegative multipliers give a valid bound, so a proof depends on neither
// convergence nor rounding.
type relaxation struct {
	nodes       int32
	pairs       []pair
	stars       []star
	activeStars map[spokes]bool
	leaves      int   // the maximum number of leaves of a new star
	scale       int64 // the factor on all gains, which sets the step size
	work        *budget
}

// A pair is the variable of two nodes.
type pair struct {
	gain      int64 // scaled, and adjusted by the multipliers
	center    int64 // x after the last sweep
	low, high int32 // the bounds of x, each 0 or fixedOne
}

// value returns x: a step of size gain from the proximal center, clamped to its bounds.
func (p *pair) value() int64 { return min(max(p.center+p.gain, int64(p.low)), int64(p.high)) }

func newRelaxation(net *network, work *budget) *relaxation {
	n := int32(net.nodeCount())
	r := &relaxation{
		nodes:       n,
		pairs:       make([]pair, n*(n-1)/2),
		activeStars: map[spokes]bool{},
		leaves:      2,
		scale:       computeStepScale(net),
		work:        work,
	}
	for a := range n {
		for b := range a {
			*r.getPair(a, b) = pair{gain: r.scale * net.computeGain(0, net.degree[a], net.degree[b]), high: fixedOne}
		}
	}
	net.forEachEdge(func(a, b int32) { r.getPair(a, b).gain += r.scale * net.totalDegree })
	return r
}

// computeStepScale returns the scale at which a typical nonadjacent pair moves by 1/2
// per step, limited so that the sum of all gains cannot overflow.
func computeStepScale(net *network) int64 {
	nodes, degrees := int64(net.nodeCount()), int64(len(net.links))
	return min(fixedOne/2*nodes*nodes/(degrees*degrees), 1<<56/(net.totalDegree*degrees))
}

func pairIndex(a, b int32) int32 {
	a, b = max(a, b), min(a, b)
	return a*(a-1)/2 + b
}

func (r *relaxation) getPair(a, b int32) *pair { return &r.pairs[pairIndex(a, b)] }

// runCuttingRound updates the stars and their multipliers, and returns the resulting bound.
func (r *relaxation) runCuttingRound() int64 {
	const sweeps = 10
	r.dropInactiveStars()
	r.addViolatedStars()
	for range sweeps {
		r.updateMultipliers()
	}
	return r.computeBound()
}

// updateMultipliers raises the multiplier of each violated star, and lowers that
// of each star with slack.
func (r *relaxation) updateMultipliers() {
	visits := len(r.pairs)
	for i := range r.stars {
		s := &r.stars[i]
		spokes, rim := s.spokes[:s.leaves], s.leafPairs[:s.leaves*(s.leaves-1)/2]
		excess := int64(-fixedOne)
		for _, p := range spokes {
			excess += r.pairs[p].value()
		}
		for _, p := range rim {
			excess -= r.pairs[p].value()
		}
		size := len(spokes) + len(rim)
		step := max(excess/int64(size), -s.multiplier)
		s.multiplier += step
		for _, p := range spokes {
			r.pairs[p].gain -= step
		}
		for _, p := range rim {
			r.pairs[p].gain += step
		}
		visits += size
	}
	for i := range r.pairs {
		r.pairs[i].center = r.pairs[i].value()
	}
	r.work.consume(visits)
}

// computeBound returns the Lagrangian bound: the sum of the multipliers plus each
// pair's maximum contribution. Scores are integers, so the bound is rounded down.
func (r *relaxation) computeBound() int64 {
	var total int64
	for i := range r.stars {
		total += r.stars[i].multiplier
	}
	for _, p := range r.pairs {
		if p.low == fixedOne || (p.high == fixedOne && p.gain > 0) {
			total += p.gain
		}
	}
	return total / r.scale
}
