package concept

import (
	"slices"
	"strconv"
	"strings"
)

// A Status is the assertion status of a mention.
type Status uint8

// The statuses. Only Present assigns the concept to the patient.
const (
	Present   Status = iota
	Negated          // "no fever"
	Unclear          // the cough in "no fever, cough"
	Indirect         // uncertain, historical, or about another person
	Rejected         // by the lexicon or the curation file
	Unmatched        // not in the lexicon
)

func (s Status) String() string {
	return [...]string{"present", "negated", "unclear", "indirect", "rejected", "unmatched"}[s]
}

// A Mention is a term in a note.
type Mention struct {
	Term      string   // as written, but in lower case and without accents
	Codes     []string // sorted; none if the term is rejected or unmatched
	Status    Status
	Corrected bool // whether spelling correction was applied
}

// A Reader extracts mentions from notes. It is not safe for concurrent use.
type Reader struct {
	*Lexicon
	corrections map[string][]string
}

// NewReader returns a Reader with its own cache of spelling corrections.
func (x *Lexicon) NewReader() *Reader { return &Reader{x, map[string][]string{}} }

// A span is a sequence of tokens with one meaning.
type span struct {
	meaning
	tokens    []token
	corrected bool
	status    Status
	hasDetail bool // has a time course or a measurement, which is rare for absent findings
	isAnswer  bool // is the answer to the preceding finding

	sectionStatus Status // replaces Present and Unclear
}

func (s *span) start() int { return s.tokens[0].start }
func (s *span) end() int   { return s.tokens[len(s.tokens)-1].end }

// Read returns the terms of a note, in order. A run of unknown words is one term.
func (r *Reader) Read(note string) (mentions []Mention) {
	text, breaks := unwrapLines(note)
	spans := r.matchSpans(tokenize(text)).restoreBreaks(breaks)
	r.expandSharedSuffixes(spans)
	r.expandSharedPrefixes(spans)
	spans.applySections(text)
	spans.assignStatuses()
	for i := 0; i < len(spans); i++ {
		s := spans[i]
		m := Mention{Status: s.status, Corrected: s.corrected}
		if s.sectionStatus != Present && (s.status == Present || s.status == Unclear) {
			m.Status = s.sectionStatus
		}
		switch s.role {
		case finding, negatedFinding:
			if m.Codes = r.resolveCodes(s.codes); m.Codes == nil {
				m.Status = Rejected
			} else if s.role == negatedFinding {
				m.Status = Negated
			}
		case rejected:
			m.Status = Rejected
		case unknown:
			i = findUnknownRunEnd(spans, i)
			m.Status = Unmatched
		default:
			continue
		}
		m.Term = strings.Join(strings.Fields(text[s.start():spans[i].end()]), " ")
		mentions = append(mentions, m)
	}
	return mentions
}

// findUnknownRunEnd returns the index of the last unknown word that only stop words separate from span i.
func findUnknownRunEnd(spans clause, i int) int {
	for j := i + 1; j < len(spans) && spans[j].role.isOneOf(unknown, stopWord, timeCourse, severity); j++ {
		if spans[j].role == unknown {
			i = j
		}
	}
	return i
}

func (r *Reader) resolveCodes(codes []string) (final []string) {
	for _, code := range codes {
		if code, rejected := r.resolveCode(code); !rejected {
			final = append(final, code)
		}
	}
	slices.Sort(final)
	return slices.Compact(final)
}

// matchSpans splits tokens into spans by longest match.
func (r *Reader) matchSpans(tokens []token) (spans clause) {
	fever := r.root.next["fever"].meaning
	feverMentioned := false // a temperature after a mention of fever is redundant
	for i := 0; i < len(tokens); {
		m, measured := r.matchLongest(&r.root, tokens[i:]), false
		if m.length <= 1 && isWord(tokens[i]) {
			if inverted := r.matchInverted(tokens[i:]); inverted.length > 0 {
				m = inverted
			}
		}
		if m.length == 0 {
			m = match{role: classifyToken(tokens[i]), length: 1}
			if !feverMentioned && isFebrileTemperature(tokens, i) {
				m.meaning, measured = fever, true
			}
		}
		if m.role == hypothetical && slices.Contains([]string{"returns", "calls", "contacts", "sees", "seeks"}, tokens[i].word) {
			m.role = stopWord // "returns for cough" is a statement, but has the lookup keys of the imperative
		}
		feverMentioned = feverMentioned || m.role == fever.role && slices.Equal(m.codes, fever.codes)
		spans = append(spans, &span{meaning: m.meaning, tokens: tokens[i : i+m.length], corrected: m.corrected, hasDetail: measured})
		i += m.length
	}
	return spans
}

// classifyToken returns the role of a token that starts no term. Unlisted punctuation separates items.
func classifyToken(t token) role {
	switch {
	case isWord(t):
		return unknown
	case isNumber(t), strings.ContainsAny(t.key, "%<>≤≥"):
		return stopWord
	case t.key == "\n":
		return newline
	}
	return comma
}

// isFebrileTemperature reports whether token i is a temperature of at least 38 °C: a number followed by a unit or preceded by a temperature keyword.
func isFebrileTemperature(tokens []token, i int) bool {
	if !isNumber(tokens[i]) {
		return false
	}
	hasKey := func(j int, keys ...string) bool {
		return j >= 0 && j < len(tokens) && slices.Contains(keys, tokens[j].key)
	}
	keywordIndex := i - 1
	if hasKey(keywordIndex, ":", "=", ".", "-", "of", "to", "was", "is", ">") {
		keywordIndex--
	}
	value, _ := strconv.ParseFloat(strings.Replace(tokens[i].key, ",", ".", 1), 64)
	inCelsius, inFahrenheit := 38 <= value && value <= 43, 100.4 <= value && value <= 110
	return !hasKey(i-1, "<", "below", "under", "than") && (inCelsius && hasKey(i+1, "c", "celsius") ||
		inFahrenheit && hasKey(i+1, "f", "fahrenheit") || (inCelsius || inFahrenheit) && hasKey(keywordIndex, "t", "temp", "temperature", "tmax"))
}
