package simd

import "fmt"

// newLabel returns a label name that is unique within the kernel.
func (m *Machine) newLabel(role string) string {
	m.labelCount++
	return fmt.Sprintf("%s%d", role, m.labelCount)
}

// Repeat runs body n times, where n may be zero. It leaves n unchanged.
func (m *Machine) Repeat(n Int, body func()) {
	loop, done := m.newLabel("loop"), m.newLabel("done")
	remaining := m.CopyInt(n)
	m.JumpIfConst(remaining, AtMost, 0, done)
	m.Label(loop)
	body()
	m.countDown(remaining, loop)
	m.Label(done)
}

// CopyAddress returns the same address in a new register, which can be advanced separately.
func (m *Machine) CopyAddress(address Address) Address {
	address.Base = m.CopyInt(address.Base.(Int))
	return address
}

// AdvanceBytes increments an address by a fixed number of bytes.
func (m *Machine) AdvanceBytes(address Address, n int) { m.AddConst(address.Base.(Int), n) }

// AdvanceBy increments an address by a fixed number of elements.
func (m *Machine) AdvanceBy(address Address, n int) { m.AdvanceBytes(address, n*m.Size) }

// ElementAddress returns the address of the element with the given index after base.
func (m *Machine) ElementAddress(base Address, index Int) Address {
	return base.Idx(index, uint8(m.Size))
}

// RegisterAddress returns the address of the i-th vector of elements after base.
func (m *Machine) RegisterAddress(base Address, i int) Address {
	return base.Offset(i * m.Lanes * m.Size)
}

// maxLanes is the maximum number of lanes for Below, and therefore for a group of Sweep.
const maxLanes = 64

// A Span is one vector of the elements that Sweep visits.
type Span struct {
	// Part is the index of the register within its group.
	Part int

	m     *Machine
	index Int   // of the group's first element
	tail  *Mask // nil in a full group
}

// Sweep visits elements 0 to n-1 in groups of the given number of lanes, calling
// body for each register of a group. So element i is always in lane i mod lanes.
// Past the end, Span.Load gives zeros and Span.Store does nothing.
func (m *Machine) Sweep(n Int, lanes int, body func(s Span)) {
	if lanes%m.Lanes != 0 || lanes > maxLanes {
		panic(fmt.Sprintf("simd: cannot sweep %d lanes at a time", lanes))
	}
	group, tail, done := m.newLabel("group"), m.newLabel("tail"), m.newLabel("done")
	index, remaining := m.NewInt(0), m.CopyInt(n)
	m.JumpIfConst(remaining, Less, lanes, tail)

	m.Label(group)
	for part := range lanes / m.Lanes {
		body(Span{part, m, index, nil})
	}
	m.AddConst(index, lanes)
	m.AddConst(remaining, -lanes)
	m.JumpIfConst(remaining, AtLeast, lanes, group)

	m.Label(tail)
	for part := range lanes / m.Lanes {
		m.JumpIfConst(remaining, AtMost, part*m.Lanes, done)
		body(Span{part, m, index, new(m.Below(part*m.Lanes, remaining))})
	}
	m.Label(done)
}

// Load reads the span's elements of the slice that starts at base.
func (s Span) Load(base Address) Vec {
	if s.tail != nil {
		return s.m.LoadWhere(*s.tail, s.address(base))
	}
	return s.m.Load(s.address(base))
}

// Store writes the span's elements of the slice that starts at base.
func (s Span) Store(base Address, v Vec) {
	if s.tail != nil {
		s.m.StoreWhere(*s.tail, s.address(base), v)
		return
	}
	s.m.Store(s.address(base), v)
}

func (s Span) address(base Address) Address {
	return s.m.RegisterAddress(s.m.ElementAddress(base, s.index), s.Part)
}

// PadTail returns v in the span's lanes and pad in those past the end, for reductions
// to which zero is not neutral.
func (s Span) PadTail(v, pad Vec) Vec {
	if s.tail == nil {
		return v
	}
	return s.m.Select(*s.tail, v, pad)
}

// ReturnFirstMatch searches the complete groups of lanes below n, and returns the index of the first bit that is set.
// getMatchBits returns the bits of the group at offset. If none is set, the result is the offset that follows those groups,
// which fallback, unless it is nil, may advance before it falls through or jumps to done.
func (m *Machine) ReturnFirstMatch(n Int, lanes int, getMatchBits func(offset Int) Int, fallback func(offset Int, done string)) {
	next, found, rest, done := m.newLabel("next"), m.newLabel("found"), m.newLabel("rest"), m.newLabel("done")
	offset, last := m.NewInt(0), m.CopyInt(n)
	m.AddConst(last, -lanes)
	m.Label(next)
	m.JumpIf(offset, Greater, last, rest)
	matchBits := getMatchBits(offset)
	m.JumpIfConst(matchBits, NotEqual, 0, found)
	m.AddConst(offset, lanes)
	m.Jump(next)

	m.Label(found)
	m.Update(matchBits, TrailingZeros, matchBits)
	m.Update(offset, AddInt, matchBits)
	m.Jump(done)

	m.Label(rest)
	if fallback != nil {
		fallback(offset, done)
	}
	m.Label(done)
	m.ReturnInt(offset)
}
