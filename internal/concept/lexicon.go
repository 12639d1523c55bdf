// Package concept extracts symptoms and diagnoses from clinical notes with a lexicon and scope rules.
//
// A note is tokenized, terms are found by longest match with spelling correction, and cues such as "no"
// and "denies" then determine each term's assertion status. The rules are based on NegEx (Chapman et al.
// 2001, "A simple algorithm for identifying negated findings and diseases in discharge summaries").
package concept

import (
	_ "embed" // for builtInLexicon
	"fmt"
	"maps"
	"slices"
	"strings"
)

//go:embed lexicon.txt
var builtInLexicon string

// A Lexicon maps terms to the codes of concepts. It is safe for concurrent use.
type Lexicon struct {
	root        node
	names       map[string]string // by code
	merged      map[string]string // from a merged code to its target
	rejected    map[string]bool   // codes
	knownTokens map[string]bool   // the tokens of all terms and cues
	// termWords and cueWords are the sorted vocabularies for spelling correction.
	termWords, cueWords []string
}

// A node is a node of the term trie, whose edges are token keys.
type node struct {
	next map[string]*node
	meaning
}

// A meaning is the role and the concept codes of a term.
type meaning struct {
	role    role
	codes   []string
	curated bool
}

// New returns the built-in lexicon modified by a curation file, which may be empty.
// The error lists the invalid rules by line.
func New(curation string) (*Lexicon, error) {
	x := &Lexicon{names: map[string]string{}, merged: map[string]string{}, rejected: map[string]bool{}}
	for r, list := range cues {
		for _, term := range expandCueList(list) {
			x.insertTerm(tokenizeKeys(term), meaning{role: role(r)})
		}
	}
	if err := x.applyRules(builtInLexicon, false); err != nil {
		return nil, fmt.Errorf("the built-in lexicon: %w", err)
	}
	if err := x.applyRules(curation, true); err != nil {
		return nil, err
	}
	x.collectWords()
	return x, nil
}

// Name returns the name of the concept with the given code.
func (x *Lexicon) Name(code string) string { return x.names[code] }

func tokenizeKeys(term string) (keys []string) {
	for _, t := range tokenize(normalizeText(term)) {
		keys = append(keys, t.key)
	}
	return keys
}

// insertTerm inserts a term into the trie. Codes from the same file accumulate; otherwise m replaces the earlier meaning.
func (x *Lexicon) insertTerm(keys []string, m meaning) {
	if len(keys) == 0 {
		return
	}
	n := &x.root
	for _, key := range keys {
		if n.next == nil {
			n.next = map[string]*node{}
		}
		if n.next[key] == nil {
			n.next[key] = new(node)
		}
		n = n.next[key]
	}
	if n.role == m.role && n.curated == m.curated {
		m.codes = slices.Concat(n.codes, m.codes)
	}
	n.meaning = m
}

// defineTerm defines term and, if it has two words, their concatenation: sore throat and sorethroat.
func (x *Lexicon) defineTerm(term string, m meaning) {
	keys := tokenizeKeys(term)
	if x.insertTerm(keys, m); len(keys) == 2 && isWord(token{key: keys[0]}) && isWord(token{key: keys[1]}) {
		x.insertTerm([]string{stripPlural(keys[0] + keys[1])}, m)
	}
}

// resolveCode follows the merges from code, and reports whether any code in the chain is rejected.
func (x *Lexicon) resolveCode(code string) (final string, rejected bool) {
	for ; code != ""; code = x.merged[code] {
		final, rejected = code, rejected || x.rejected[code]
	}
	return final, rejected
}

func (x *Lexicon) collectWords() {
	terms, others := map[string]bool{}, map[string]bool{}
	var walk func(n *node, path []string)
	walk = func(n *node, path []string) {
		words := others
		if n.role == finding || n.role == negatedFinding || n.role == rejected {
			words = terms
		}
		if n.role != unknown {
			for _, key := range path {
				words[key] = true
			}
		}
		for key, next := range n.next {
			walk(next, append(path, key))
		}
	}
	walk(&x.root, nil)
	x.termWords, x.cueWords = slices.Sorted(maps.Keys(terms)), slices.Sorted(maps.Keys(others))
	maps.Copy(terms, others)
	x.knownTokens = terms
}

// findCode returns the code of the concept whose code or name equals text, ignoring case.
func (x *Lexicon) findCode(text string) (code string, found bool) {
	for _, code := range []string{text, strings.ToUpper(text)} {
		if _, found := x.names[code]; found {
			return code, true
		}
	}
	for candidate, name := range x.names {
		if strings.EqualFold(name, text) && (!found || candidate < code) {
			code, found = candidate, true
		}
	}
	return code, found
}
