package concept

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/spellcheck"
)

// A match is a term that matches a prefix of a token sequence.
type match struct {
	meaning
	length    int // in tokens; 0 if there is none
	corrected bool
}

// matchLongest returns the longest match starting at trie node n. A misspelling that matches two meanings equally well matches neither.
func (r *Reader) matchLongest(n *node, tokens []token) (best match) {
	if len(tokens) == 0 || n.next == nil {
		return best
	}
	keys, misspelled := []string{tokens[0].key}, !r.knownTokens[tokens[0].key]
	if misspelled {
		keys = r.correctSpelling(tokens[0])
	}
	ambiguous := false
	for _, key := range keys {
		next := n.next[key]
		if next == nil {
			continue
		}
		m := r.matchLongest(next, tokens[1:])
		if m.length == 0 {
			m = r.matchAfterModifiers(next, tokens[1:])
		}
		switch m.length, m.corrected = m.length+1, m.corrected || misspelled; {
		case m.role == unknown:
		case m.length > best.length:
			best, ambiguous = m, false
		case m.length == best.length && (m.role != best.role || !slices.Equal(r.resolveCodes(m.codes), r.resolveCodes(best.codes))):
			ambiguous = true
		}
	}
	if ambiguous {
		return match{}
	}
	return best
}

// matchAfterModifiers returns the finding that continues from n after modifiers, as in "pain 7/10 in the chest",
// or else the term that ends at n.
func (r *Reader) matchAfterModifiers(n *node, tokens []token) match {
	if skipped := r.countModifiers(tokens); skipped > 0 {
		if m := r.matchLongest(n, tokens[skipped:]); m.role == finding {
			m.length += skipped
			return m
		}
	}
	return match{meaning: n.meaning}
}

// countModifiers returns the number of leading tokens that give only a severity or a location.
func (r *Reader) countModifiers(tokens []token) (n int) {
	const maxModifiers = 4
	for ; n < min(len(tokens), maxModifiers); n++ {
		t, cue := tokens[n], r.root.next[tokens[n].key]
		isScore := t.key == "/" && n > 0 && isNumber(tokens[n-1])
		if !isNumber(t) && !isScore && t.key != "upper" && t.key != "lower" && (cue == nil || cue.role != severity) {
			break
		}
	}
	return n
}

var copulas = []string{":", "is", "are", "was", "were", "been", "has", "have", "feel", "felt", "seem", "remain"}

// matchInverted matches a two-word term in reverse order: "throat is very sore".
func (r *Reader) matchInverted(tokens []token) match {
	index := 1
	for index < min(len(tokens), 3) && slices.Contains(copulas, tokens[index].key) {
		index++
	}
	hasCopula := index > 1 && tokens[1].key != ":"
	if index += r.countModifiers(tokens[index:]); index == len(tokens) {
		return match{}
	}
	// The second word must not start a term of its own, as dry does in "cough dry mouth".
	if direct := r.matchLongest(&r.root, tokens[index:]); direct.length > 1 || direct.length == 1 && (!hasCopula || direct.role != finding) {
		return match{}
	}
	m := r.matchAll([]token{tokens[index], tokens[0]})
	if m.length > 0 {
		m.length = index + 1
	}
	return m
}

// matchAll returns the finding or negated finding that covers all tokens, if any.
func (r *Reader) matchAll(tokens []token) match {
	if m := r.matchLongest(&r.root, tokens); m.length == len(tokens) && m.role.isOneOf(finding, negatedFinding) {
		return m
	}
	return match{}
}

// expandSharedSuffixes expands a coordination with a shared last word: "chest and back pain".
func (r *Reader) expandSharedSuffixes(c clause) {
	var term []token
	for i, s := range slices.Backward(c) {
		switch {
		case s.role == finding && c.roleAt(i-1).isOneOf(and, or, slash):
			term = s.tokens
		case s.role == unknown && c.roleAt(i-1) != unknown && c.roleAt(i+1).isOneOf(comma, and, or, slash) && len(term) > 1:
			if !s.applyMatch(r.matchAll(slices.Concat(s.tokens, term[len(term)-1:]))) {
				term = nil
			}
		case !s.role.isOneOf(comma, and, or, slash):
			term = nil
		}
	}
}

// expandSharedPrefixes expands a coordination with shared first words: "loss of appetite or weight".
func (r *Reader) expandSharedPrefixes(c clause) {
	var term []token
	for i, s := range c {
		inList := c.roleAt(i-1).isOneOf(and, or, slash) || c.roleAt(i-1) == comma && c.roleAt(i+1).isOneOf(and, or)
		switch {
		case s.role == finding:
			term = s.tokens
		case s.role == unknown && inList && c.roleAt(i+1) != unknown:
			for prefixLength := len(term) - 1; prefixLength > 0 && s.role == unknown; prefixLength-- {
				s.applyMatch(r.matchAll(slices.Concat(term[:prefixLength], s.tokens)))
			}
		case !s.role.isOneOf(comma, and, or, slash):
			term = nil
		}
	}
}

// applyMatch assigns m's meaning to s, and reports whether m is a match.
func (s *span) applyMatch(m match) bool {
	if m.length > 0 {
		s.meaning, s.corrected = m.meaning, m.corrected
	}
	return m.length > 0
}

// correctSpelling returns the spelling corrections for an unknown token, from the term words or else from the cue words.
func (r *Reader) correctSpelling(t token) []string {
	words, seen := r.corrections[t.word]
	if !seen && isWord(t) {
		if words = spellcheck.FindCorrections(t.word, r.termWords); words == nil {
			words = spellcheck.FindCorrections(t.word, r.cueWords)
		}
		r.corrections[t.word] = words
	}
	return words
}
