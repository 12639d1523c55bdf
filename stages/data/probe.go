package data

import "sync"

// A KindProbe determines the kind of a column on demand, before the column is computed. A nil probe knows no kind.
type KindProbe struct{ estimate, exact func() (Kind, bool) }

// NewKindProbe returns a probe that calls findKind at most once with each argument.
func NewKindProbe(findKind func(isExact bool) (kind Kind, isKnown bool)) *KindProbe {
	return &KindProbe{
		estimate: sync.OnceValues(func() (Kind, bool) { return findKind(false) }),
		exact:    sync.OnceValues(func() (Kind, bool) { return findKind(true) }),
	}
}

// NewDeclaredKindProbe returns a probe that reports kind.
func NewDeclaredKindProbe(kind Kind) *KindProbe {
	return NewKindProbe(func(bool) (Kind, bool) { return kind, true })
}

// FindKind returns the column's kind. An exact answer may read an entire file, and an estimate only its start.
func (p *KindProbe) FindKind(isExact bool) (kind Kind, isKnown bool) {
	switch {
	case p == nil:
		return 0, false
	case isExact:
		return p.exact()
	}
	return p.estimate()
}
