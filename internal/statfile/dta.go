package statfile

import (
	"bytes"
	"encoding/binary"
	"math"
)

// Stata's formats 113 to 115 (Stata 8 to 12) are a sequence of fixed fields, and 117 to 119 (Stata 13 and later)
// delimit the same fields with tags. See "help dta" in Stata.
const dtaPrefix = "<stata_dta><header><release>"

// The type codes of formats 117 to 119. Smaller codes are the widths of strings.
const (
	dtaLongString = 32768
	dtaDouble     = 65526
	dtaFloat      = 65527
	dtaInt32      = 65528
	dtaInt16      = 65529
	dtaInt8       = 65530
)

func isDTA(magic []byte) bool {
	isUntagged := magic[0] >= 102 && magic[0] <= 115 && (magic[1] == 1 || magic[1] == 2) && magic[2] == 1
	return isUntagged || bytes.HasPrefix(magic, []byte(dtaPrefix))
}

type dtaParser struct {
	*File
	c        *cursor
	version  int
	nameSize int
	// longStrings maps the reference in a cell, as a variable and a row number, to its text.
	longStrings       map[[2]int][]byte
	longStringOffsets []int // of those cells within a row
	refVariableSize   int   // the bytes of a reference that hold the variable; 0 until the first reference is resolved
}

func (p *dtaParser) isTagged() bool { return p.version >= 117 }

// skipTags reads the tags that separate two fields, if the version has tags.
func (p *dtaParser) skipTags(tags string) {
	if p.isTagged() {
		require(string(p.c.read(len(tags))) == tags, "expected %s at byte %d", tags, p.c.offset-int64(len(tags)))
	}
}

// hasNext reports whether the file continues with tag, and then reads it.
func (p *dtaParser) hasNext(tag string) bool {
	next, _ := p.c.reader.Peek(len(tag)) // at the end of the file, next is short
	return string(next) == tag && len(p.c.read(len(tag))) > 0
}

// choose returns the size of a field in formats before 118, or in later ones.
func (p *dtaParser) choose(earlier, later int) int {
	if p.version >= 118 {
		return later
	}
	return earlier
}

func parseDTA(f *File, c *cursor) {
	p := &dtaParser{File: f, c: c, longStrings: map[[2]int][]byte{{}: nil}}
	variableCount, indexSize := p.parseHeader()
	// Before format 118, text is in an undeclared 8-bit encoding.
	f.setEncoding([]string{"windows-1252", "utf-8"}[p.choose(0, 1)])
	p.skipTags("<variable_types>")
	for range requireVariableCount(variableCount) {
		p.addVariable()
	}
	formatSize := p.choose(49, 57)
	if p.nameSize = p.choose(33, 129); p.version == 113 {
		formatSize = 12
	}
	names := p.readTexts("</variable_types><varnames>", p.nameSize)
	p.skipTags("</varnames><sortlist>")
	c.read(indexSize * (variableCount + 1))
	displayFormats := p.readTexts("</sortlist><formats>", formatSize)
	labelSetNames := p.readTexts("</formats><value_label_names>", p.nameSize)
	labels := p.readTexts("</value_label_names><variable_labels>", p.choose(81, 321))
	p.skipCharacteristics()

	start := c.offset
	require(f.rowSize > 0 && f.RowCount >= 0 && int64(f.RowCount) <= c.remaining()/int64(f.rowSize), "%w", errTruncated)
	c.seek(start + int64(f.RowCount*f.rowSize))
	p.readLongStrings()
	labelSets := p.readLabelSets()
	for i := range f.Variables {
		v := &f.Variables[i]
		if v.Name, v.Label = names[i], labels[i]; v.Type == Number {
			v.valueLabels = labelSets[labelSetNames[i]]
			v.applyStataFormat(displayFormats[i])
		}
	}
	f.scanRows = func(yield func([]byte) bool) {
		c.scanFixedRows(start, f.rowSize, func(row []byte) bool { return p.validateRefs(row) && yield(row) })
	}
}

func (p *dtaParser) decodeRef(cell []byte) [2]int {
	return [2]int{decodeUint(cell[:p.refVariableSize], p.c.order), decodeUint(cell[p.refVariableSize:], p.c.order)}
}

// validateRefs rejects the file unless each reference in row is to a long string. It returns true.
func (p *dtaParser) validateRefs(row []byte) bool {
	for _, offset := range p.longStringOffsets {
		cell := row[offset : offset+8]
		if p.refVariableSize == 0 && decodeUint(cell, p.c.order) != 0 {
			p.refVariableSize = map[int]int{117: 4, 118: 2, 119: 3}[p.version]
			if _, exists := p.longStrings[p.decodeRef(cell)]; !exists && p.version == 119 {
				p.refVariableSize = 2 // ReadStat, and so haven and pyreadstat, write the layout of format 118
			}
		}
		if _, exists := p.longStrings[p.decodeRef(cell)]; !exists {
			requireNoError(errTruncated)
		}
	}
	return true
}

// parseHeader returns the number of variables, and the size of a variable's index.
func (p *dtaParser) parseHeader() (variableCount, indexSize int) {
	const unsupported = "it has format %d, and formats 113 to 119 are supported; save it again in Stata 8 or later, without alias variables"
	c := p.c
	if !p.hasNext(dtaPrefix) {
		header := c.readRecord(109)
		if p.version = int(header.bytes[0]); header.bytes[1] == 1 {
			header.order, c.order = binary.BigEndian, binary.BigEndian
		}
		require(p.version >= 113 && p.version <= 115, unsupported, p.version)
		p.RowCount = header.uintAt(6, 4)
		return header.uintAt(4, 2), 2
	}
	p.version, indexSize = parseDigits(string(c.read(3))), 2
	require(p.version >= 117 && p.version <= 119, unsupported, p.version)
	if p.version == 119 {
		indexSize = 4
	}
	if p.skipTags("</release><byteorder>"); string(c.read(3)) == "MSF" {
		c.order = binary.BigEndian
	}
	p.skipTags("</byteorder><K>")
	variableCount = c.readUint(indexSize)
	p.skipTags("</K><N>")
	p.RowCount = c.readUint(p.choose(4, 8))
	p.skipTags("</N><label>")
	c.read(c.readUint(p.choose(1, 2)))
	p.skipTags("</label><timestamp>")
	c.read(c.readUint(1))
	p.skipTags("</timestamp></header><map>")
	c.read(14 * 8)
	p.skipTags("</map>")
	return variableCount, indexSize
}

// addVariable reads one type code. Each numeric type reserves its largest values for the missing values . and .a to .z.
func (p *dtaParser) addVariable() {
	const maxUntaggedWidth = 244
	order := p.c.order
	var code int
	if p.isTagged() {
		code = p.c.readUint(2)
	} else if code = p.c.readUint(1); code > maxUntaggedWidth {
		code = dtaInt8 + 251 - code
	}
	v := Variable{offset: p.rowSize}
	limit := func(value, firstMissing float64) float64 {
		if value >= firstMissing {
			return math.NaN()
		}
		return value
	}
	switch code {
	case dtaInt8:
		v.width, v.decodeNumber = 1, func(cell []byte) float64 { return limit(float64(int8(cell[0])), 101) }
	case dtaInt16:
		v.width, v.decodeNumber = 2, func(cell []byte) float64 { return limit(float64(int16(order.Uint16(cell))), 32741) }
	case dtaInt32:
		v.width, v.decodeNumber = 4, func(cell []byte) float64 { return limit(float64(int32(order.Uint32(cell))), 2147483621) }
	case dtaFloat:
		v.width, v.decodeNumber = 4, func(cell []byte) float64 { return limit(float64(math.Float32frombits(order.Uint32(cell))), 0x1p127) }
	case dtaDouble:
		v.width, v.decodeNumber = 8, func(cell []byte) float64 { return limit(math.Float64frombits(order.Uint64(cell)), 0x1p1023) }
	case dtaLongString:
		p.longStringOffsets = append(p.longStringOffsets, v.offset)
		v.Type, v.width, v.decodeText = Text, 8, func(cell []byte) []byte { return p.longStrings[p.decodeRef(cell)] }
	default:
		require(code <= 2045, "variable %d has the unknown type %d", len(p.Variables)+1, code)
		v.Type, v.width, v.decodeText = Text, code, cutAtNUL
	}
	p.Variables, p.rowSize = append(p.Variables, v), p.rowSize+v.width
}

func cutAtNUL(cell []byte) []byte {
	text, _, _ := bytes.Cut(cell, []byte{0})
	return text
}

// readTexts reads tags, and then a string field for each variable.
func (p *dtaParser) readTexts(tags string, size int) (texts []string) {
	p.skipTags(tags)
	for range p.Variables {
		texts = append(texts, string(cutAtNUL(p.c.read(size))))
	}
	return texts
}

func (p *dtaParser) skipCharacteristics() {
	for !p.isTagged() {
		kind := p.c.readUint(1)
		if p.c.read(p.c.readUint(4)); kind == 0 {
			return
		}
	}
	for p.skipTags("</variable_labels><characteristics>"); p.hasNext("<ch>"); p.skipTags("</ch>") {
		p.c.read(p.c.readUint(4))
	}
	p.skipTags("</characteristics><data>")
}

func (p *dtaParser) readLongStrings() {
	const nulTerminated = 130
	for p.skipTags("</data><strls>"); p.isTagged() && p.hasNext("GSO"); {
		ref, kind := [2]int{p.c.readUint(4), p.c.readUint(p.choose(4, 8))}, p.c.readUint(1)
		if p.longStrings[ref] = p.c.read(p.c.readUint(4)); kind == nulTerminated {
			p.longStrings[ref] = cutAtNUL(p.longStrings[ref])
		}
	}
	p.skipTags("</strls><value_labels>")
}

// readLabelSets returns each set of value labels by its name.
func (p *dtaParser) readLabelSets() map[string]map[float64]string {
	sets := map[string]map[float64]string{}
	for p.isTagged() && p.hasNext("<lbl>") || !p.isTagged() && p.c.remaining() > 0 {
		size, name := p.c.readUint(4), string(cutAtNUL(p.c.read(p.nameSize+3)))
		table, labels := p.c.readRecord(size), map[float64]string{}
		count := table.uintAt(0, 4)
		for i := range count {
			start := 8 + 8*count + table.uintAt(8+4*i, 4)
			labels[float64(int32(table.uintAt(8+4*(count+i), 4)))] = string(cutAtNUL(table.slice(start, size-start)))
		}
		sets[name] = labels
		p.skipTags("</lbl>")
	}
	p.skipTags("</value_labels></stata_dta>")
	return sets
}
