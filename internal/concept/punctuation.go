package concept

import "slices"

// classifyPunctuation assigns roles to punctuation whose meaning depends on context, as in forms and shorthand.
func (c clause) classifyPunctuation() {
	c.classifyAnswers()
	hasLeadingPlus := false
	for i := range c {
		hasLeadingPlus = hasLeadingPlus || c.isItemPrefix(i, "+") && (i == 0 || c.roleAt(i-1) == newline)
	}
	for rest := c; len(rest) > 0; {
		end := 1
		for end < len(rest) && rest[end-1].role != newline {
			end++
		}
		rest[:end].classifyMinusSigns(hasLeadingPlus)
		rest = rest[end:]
	}
	for i, s := range c {
		switch {
		case c.isItemPrefix(i, "?"):
			s.role = preUncertainty
		case c.isOneOf(i, "?") && c.roleAt(i-1) == finding && c.roleAt(i+1).isOneOf(sentenceEnd, comma, closeBracket):
			s.role = postUncertainty
		}
	}
}

// isOneOf reports whether span i is a single token that equals one of words.
func (c clause) isOneOf(i int, words ...string) bool {
	return 0 <= i && i < len(c) && len(c[i].tokens) == 1 && slices.Contains(words, c[i].tokens[0].word)
}

// isItemPrefix reports whether span i is the given mark at the start of an item, followed by a finding.
func (c clause) isItemPrefix(i int, mark string) bool {
	return c.isOneOf(i, mark) && c.roleAt(i-1).isOneOf(sentenceEnd, newline, comma, colon, openBracket) && c.roleAt(i+1) == finding
}

// classifyAnswers marks the answers that follow their findings: "fever: N, cough: Y" and "fever no cough yes".
// An answer must end its item, or precede a finding that also has an answer.
func (c clause) classifyAnswers() {
	answered := make([]bool, len(c)+1)
	var minuses []*span
	usesSigns := false
	for i, s := range slices.Backward(c) {
		questionIndex := i - 1
		if c.roleAt(questionIndex) == colon {
			questionIndex--
		}
		if c.roleAt(questionIndex) != finding || !answered[i+1] && !c.roleAt(i+1).isOneOf(sentenceEnd, newline, comma, closeBracket) {
			continue
		}
		switch {
		case s.role.isOneOf(no, absent), c.isOneOf(i, "n", "0", "denies"):
			s.role, s.isAnswer = absent, true
		case c.isOneOf(i, "-"):
			minuses = append(minuses, s)
		case s.role == terminator, c.isOneOf(i, "y", "1"):
			usesSigns = usesSigns || c.isOneOf(i, "+")
		default:
			continue
		}
		answered[questionIndex] = true
	}
	if usesSigns { // otherwise they are dashes
		for _, s := range minuses {
			s.role, s.isAnswer = absent, true
		}
	}
}

// classifyMinusSigns distinguishes the minus sign in "+cough, -fever" from a bullet or a dash, within one line.
func (c clause) classifyMinusSigns(usesSigns bool) {
	for i := range c {
		usesSigns = usesSigns || c.isItemPrefix(i, "+") || c.isItemPrefix(i, "-") && c.roleAt(i-1) == comma
	}
	for i, s := range c {
		isAdjacent := c.isOneOf(i, "-") && c.roleAt(i+1) == finding && s.end() == c[i+1].start()
		if usesSigns && (isAdjacent || c.isItemPrefix(i, "-")) {
			s.role = non
		}
	}
}
