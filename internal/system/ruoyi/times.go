package ruoyi

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/system/rest"
)

const (
	// timePattern is what a caller may write: a day, with or without a time and an offset.
	timePattern = `^\d{4}-\d{2}-\d{2}([ T]\d{2}:\d{2}(:\d{2}(\.\d{1,3})?)?(Z|[+-]\d{2}:\d{2})?)?$`
	localLayout = time.DateTime + ".999"
	// minTimeDigits tells a time from a small number that has the same name elsewhere in a reply.
	minTimeDigits = 11
)

// times converts the fields with the given names. RuoYi takes a time in a body only
// as milliseconds, and stores 1970 for a text; in a query it takes only a text.
type times struct {
	names []string
	zone  *time.Location
}

func (t times) parse(name, text string) (time.Time, error) {
	for _, layout := range []string{time.DateTime, time.DateOnly, "2006-01-02 15:04", time.DateTime + "Z07:00", "2006-01-02 15:04Z07:00"} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, "T", " ", 1), t.zone); err == nil {
			return at.In(t.zone), nil
		}
	}
	return time.Time{}, fmt.Errorf("%s must be a time, such as 2027-01-31 09:00:00", name)
}

// format gives the offset only in the hour that a change of clocks repeats.
func (t times) format(milliseconds int64) string {
	at := time.UnixMilli(milliseconds).In(t.zone)
	text := at.Format(localLayout)
	if again, _ := time.ParseInLocation(localLayout, text, t.zone); !again.Equal(at) {
		return at.Format(localLayout + "Z07:00")
	}
	return text
}

// send returns a copy of the arguments, with their times as the wire takes them.
func (t times) send(template *rest.Template, arguments values) (_ values, err error) {
	sent := make(values, len(arguments))
	for argument, value := range arguments {
		place := rest.Parameter{Name: argument, In: template.Others}
		if i := slices.IndexFunc(template.Parameters, func(p rest.Parameter) bool {
			return p.Argument == argument || p.Argument == "" && p.Name == argument
		}); i >= 0 {
			place = template.Parameters[i]
		}
		if place.In == rest.InQuery && slices.Contains(t.names, place.Name) {
			sent[argument], err = t.inQuery(place, value)
		} else {
			sent[argument], err = t.inBody(place.Name, value)
		}
		if err != nil {
			return nil, err
		}
	}
	return sent, nil
}

func (t times) inQuery(place rest.Parameter, value any) (any, error) {
	ends, isRange := value.([]any)
	if !isRange {
		return t.queryText(place.Name, value, closesRange.MatchString(place.Name))
	}
	if len(ends) != 2 {
		return nil, fmt.Errorf("%s needs both its start and its end", place.Name)
	}
	from, err := t.queryText(place.Name, ends[0], false)
	if err != nil {
		return nil, err
	}
	to, err := t.queryText(place.Name, ends[1], true)
	if place.Style == "deepObject" {
		return values{"0": from, "1": to}, err
	}
	return []any{from, to}, err
}

// queryText takes a bare day, at the end of a range, for the whole of that day.
func (t times) queryText(name string, value any, closes bool) (string, error) {
	text, _ := value.(string)
	at, err := t.parse(name, text)
	if closes && len(text) == len(time.DateOnly) {
		at = at.AddDate(0, 0, 1).Add(-time.Second)
	}
	return at.Format(time.DateTime), err
}

func (t times) inBody(name string, value any) (_ any, err error) {
	switch value := value.(type) {
	case string:
		if slices.Contains(t.names, name) {
			at, err := t.parse(name, value)
			return json.Number(strconv.FormatInt(at.UnixMilli(), 10)), err
		}
	case []any:
		list := make([]any, len(value))
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = t.inBody(name, value[i])
		}
		return list, err
	case values:
		object := make(values, len(value))
		for name, child := range value {
			if object[name], err = t.inBody(name, child); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return value, nil
}

// receive turns the times of a reply into text, and leaves every other byte as it is.
func (t times) receive(reply json.RawMessage) json.RawMessage {
	if len(t.names) == 0 {
		return reply
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(reply), jsontext.AllowDuplicateNames(true))
	var converted []byte
	for copied, isTime := 0, false; ; {
		kind, length := decoder.StackIndex(decoder.StackDepth())
		if next := decoder.PeekKind(); next != '"' && next != '0' {
			if _, err := decoder.ReadToken(); err != nil {
				return append(converted, reply[copied:]...)
			}
			isTime = false
			continue
		}
		raw, _ := decoder.ReadValue() // the reply is valid
		end := int(decoder.InputOffset())
		if isTime && len(raw) >= minTimeDigits {
			if milliseconds, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
				converted = strconv.AppendQuote(append(converted, reply[copied:end-len(raw)]...), t.format(milliseconds))
				copied = end
			}
		}
		isTime = kind == '{' && length%2 == 0 && slices.Contains(t.names, string(raw[1:len(raw)-1]))
	}
}
