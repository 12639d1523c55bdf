package concept

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A token is a word, a number or a punctuation character.
type token struct {
	word, key  string // the surface form and the lookup key
	start, end int    // in the folded text
}

func (t token) firstRune() rune {
	r, _ := utf8.DecodeRuneInString(t.key)
	return r
}

// normalizeText converts text to lower case, removes accents and apostrophes, and normalizes line endings and dashes.
func normalizeText(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\'', r == '’', r == '`', unicode.In(r, unicode.Mn, unicode.Cf):
			return -1
		case r == '\r', r == '\u2028', r == '\u2029':
			return '\n'
		case r == '−', unicode.Is(unicode.Pd, r):
			return '-'
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(strings.ReplaceAll(text, "\r\n", "\n")))
}

// tokenize splits a normalized text into tokens. It drops spaces, hyphens between words, and
// determiners and laterality words, which can occur anywhere in a term.
func tokenize(text string) (tokens []token) {
	var end int
	for start := 0; start < len(text); start = end {
		r, size := utf8.DecodeRuneInString(text[start:])
		switch end = start + size; {
		case isLetter(r):
			end = skipWhile(text, end, isLetter)
		case unicode.IsDigit(r):
			end = findNumberEnd(text, end)
		case r == '-' && len(tokens) > 0 && isWordHyphen(tokens[len(tokens)-1], text, start), strings.ContainsRune(" _\"“”", r),
			r == '°' && len(tokens) > 0 && isNumber(tokens[len(tokens)-1]): // elsewhere it is shorthand for no
			continue
		}
		switch word := text[start:end]; word {
		case "a", "an", "the", "his", "her", "their", "my", "left", "right", "both", "bilateral":
		default:
			if word == "who" && len(tokens) > 0 && tokens[len(tokens)-1].word == "," { // "her son, who has" is one clause
				tokens = tokens[:len(tokens)-1]
			}
			tokens = append(tokens, token{word, stripPlural(word), start, end})
		}
	}
	return tokens
}

// isLetter excludes Han characters. Each is a separate token, since Chinese has no spaces between words.
func isLetter(r rune) bool {
	return unicode.IsLetter(r) && (r < utf8.RuneSelf || !unicode.Is(unicode.Han, r))
}

func isWord(t token) bool { return unicode.IsLetter(t.firstRune()) }

func isNumber(t token) bool { return unicode.IsDigit(t.firstRune()) }

func skipWhile(text string, from int, while func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text[from:], while))
}

// findNumberEnd returns the end offset of a number, including a decimal point or comma.
func findNumberEnd(text string, from int) int {
	end := skipWhile(text, from, unicode.IsDigit)
	if end < len(text) && (text[end] == '.' || text[end] == ',') {
		if after := skipWhile(text, end+1, unicode.IsDigit); after > end+1 {
			return after
		}
	}
	return end
}

// isWordHyphen reports whether the hyphen at offset is inside a word.
func isWordHyphen(before token, text string, offset int) bool {
	next, _ := utf8.DecodeRuneInString(text[offset+1:])
	return before.end == offset && isWord(before) && isLetter(next)
}

// stripPlural removes the s of most plurals. It is applied to both terms and notes, so it need not be linguistically exact.
func stripPlural(word string) string {
	if n := len(word); n > 3 && word[n-1] == 's' && word != "does" && !strings.ContainsRune("sui", rune(word[n-2])) {
		return word[:n-1]
	}
	return word
}
