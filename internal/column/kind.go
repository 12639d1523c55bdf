package column

// Kind is the type of a column or a scalar.
type Kind uint8

// Category and Text are dictionary-encoded; the other kinds are stored as float64.
// The numbers are a stored format, so a new kind goes last.
const (
	Number   Kind = iota
	Integer       // magnitude at most 2^53
	Boolean       // 0 or 1
	Date          // days since 1970-01-01
	Category      // one of a few ordered levels
	Text          // ids, codes and notes
	DateTime      // fractional days since 1970-01-01 00:00, to the millisecond, without a time zone
)

var kindNames = [...]string{"number", "integer", "boolean", "date", "category", "text", "datetime"}

func (k Kind) String() string { return kindNames[k] }

// IsValid reports whether k is one of the kinds.
func (k Kind) IsValid() bool { return int(k) < len(kindNames) }

// IsDictionaryEncoded reports whether a column of kind k stores Codes and Levels instead of Values.
func (k Kind) IsDictionaryEncoded() bool { return k == Category || k == Text }

// IsTemporal reports whether k is Date or DateTime.
func (k Kind) IsTemporal() bool { return k == Date || k == DateTime }

// FindCommonKind returns the kind that represents the values of both a and b without conversion, if there is one.
func FindCommonKind(a, b Kind) (common Kind, ok bool) {
	switch {
	case a == b:
		return a, true
	case max(a, b) == Integer:
		return Number, true
	case a.IsTemporal() && b.IsTemporal():
		return DateTime, true
	}
	return Text, a.IsDictionaryEncoded() && b.IsDictionaryEncoded()
}
