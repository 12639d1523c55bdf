// Package spellcheck finds corrections for a misspelled word in a vocabulary.
//
// It favors precision over recall: a valid English word is never corrected,
// so "couch" does not become "cough".
package spellcheck

import (
	_ "embed" // for englishWords
	"strings"
)

// englishWords is a bytewise-sorted word list, one word per line. See english-LICENSE.txt for its source.
//
//go:embed english.txt
var englishWords string

const (
	minWordLength      = 4
	minTargetLength    = 5
	minTwoEditLength   = 8 // applies to both the word and its target
	commonPrefixLength = 4 // required for two edits; distinguishes hyper- from hypo-
)

// FindCorrections returns the nearest words in vocabulary, in vocabulary order. Their edit distance from word is 1,
// or 2 for long words. An edit is an insertion, deletion, substitution or adjacent transposition; a plural s is ignored.
// All words must be in lower case.
func FindCorrections(word string, vocabulary []string) []string {
	stem := strings.TrimSuffix(word, "s")
	if len(stem) < minWordLength || isEnglish(word) || isEnglish(stem) {
		return nil
	}
	var oneEditMatches, twoEditMatches []string
	for _, target := range vocabulary {
		switch {
		case len(target) < minTargetLength, stem[0] == 'a' && stem[1:] == target: // the prefix a- negates the target
		case isWithinDistance(word, target, 1), isWithinDistance(stem, target, 1):
			oneEditMatches = append(oneEditMatches, target)
		case min(len(word), len(target)) >= minTwoEditLength && word[:commonPrefixLength] == target[:commonPrefixLength] && isWithinDistance(word, target, 2):
			twoEditMatches = append(twoEditMatches, target)
		}
	}
	if oneEditMatches != nil {
		return oneEditMatches
	}
	return twoEditMatches
}

// isWithinDistance reports whether at most the given number of edits transforms a into b.
func isWithinDistance(a, b string, edits int) bool {
	if max(len(a)-len(b), len(b)-len(a)) > edits {
		return false
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return true
	}
	if edits--; edits < 0 {
		return false
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return swapped && isWithinDistance(a[2:], b[2:], edits) || isWithinDistance(a[1:], b[1:], edits) || isWithinDistance(a[1:], b, edits) || isWithinDistance(a, b[1:], edits)
}

// isEnglish binary-searches the embedded list in place, which avoids parsing it at startup.
func isEnglish(word string) bool {
	for lines := englishWords; lines != ""; {
		start := strings.LastIndexByte(lines[:len(lines)/2], '\n') + 1
		line, after, _ := strings.Cut(lines[start:], "\n")
		switch {
		case line == word:
			return true
		case line < word:
			lines = after
		default:
			lines = lines[:start]
		}
	}
	return false
}
