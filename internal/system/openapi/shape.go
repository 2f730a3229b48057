package openapi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxLabelledFields = 40
	maxLabelLength    = 16
)

var (
	listNames    = vocabularyOf("list records rows results items content values data")
	totalNames   = vocabularyOf("total totalcount totalelements totalrecords totalrows")
	totalHeaders = vocabularyOf("xtotalcount")
	// pageFields stand beside a list. Anything else would be lost by reshaping.
	pageFields = vocabularyOf("count next previous page pages pageno pagenum pagesize size current totalpages totalpage startat maxresults islast " +
		"limit offset hasmore hasnext self nextpage")
	pageNames   = vocabularyOf("page pageno pagenum pagenumber current currentpage")
	offsetNames = vocabularyOf("offset startat skip")
	sizeNames   = vocabularyOf("pagesize perpage limit size maxresults")
)

// listing returns the path to a reply's list of records and their fields, or nothing.
func (o *outline) listing() (string, field) {
	if o.content.kind == "array" && len(o.content.fields) > 0 {
		return o.at, o.content
	}
	others := slices.DeleteFunc(slices.Clone(o.content.fields), func(f field) bool {
		return totalNames[bare(f.name)] || pageFields[bare(f.name)] || envelopeFields[bare(f.name)]
	})
	if o.content.kind != "object" || len(others) != 1 || others[0].kind != "array" || !listNames[bare(others[0].name)] {
		return "", field{}
	}
	return o.at + "." + others[0].name, others[0]
}

// shape suggests how a list is reshaped and paged.
func (o *outline) shape() labels {
	list, records := o.listing()
	if list == "" {
		return nil
	}
	result, suggested := labels{"list": list}, labels{}
	if header := headerIn(o.gives, totalHeaders); header != "" {
		result["totalHeader"] = header
	} else if list != o.at {
		for _, f := range o.content.fields {
			// Elsewhere than beside "results", a count is as often the page's own.
			if f.kind == "number" && (totalNames[bare(f.name)] || f.name == "count" && records.name == "results") {
				result["total"] = o.at + "." + f.name
			}
		}
	}
	if paging := o.paging(); paging != nil {
		suggested["paging"] = paging
	} else if len(result) == 1 {
		return nil // it may be paged in some other way, and its length would pass for the total
	}
	if columns := columnsOf(records); columns != nil {
		result["fields"] = columns
	}
	suggested["result"] = result
	return suggested
}

func (o *outline) paging() labels {
	size, page, offset := o.argumentIn(sizeNames), o.argumentIn(pageNames), o.argumentIn(offsetNames)
	if size == nil || (page == nil) == (offset == nil) {
		return nil
	}
	paging := labels{"size": size.Argument}
	if most, err := strconv.Atoi(size.schema.get("maximum").text()); err == nil && most > 0 && most <= 1000 {
		paging["maxSize"] = most
	}
	if offset != nil {
		paging["offset"] = offset.Argument
		return paging
	}
	paging["page"] = page.Argument
	switch first := cmp.Or(page.schema.get("minimum"), page.schema.get("default")).text(); {
	case first == "0":
		paging["first"] = 0
	case first == "" && bare(size.Name) == "size" && bare(page.Name) != "current":
		return nil // Spring Data counts these from 0, and others from 1
	}
	return paging
}

// columnsOf labels a record's fields with their Chinese descriptions, if most have one. English names are readable as they are.
func columnsOf(record field) (columns []labels) {
	labelled, taken := 0, map[string]bool{}
	for _, f := range record.fields {
		taken[f.name] = true
	}
	for _, f := range record.fields {
		label, column := f.label, labels{"path": f.name}
		if end := strings.IndexAny(label, "，,（(：:；;。\n"); end >= 0 {
			label = label[:end]
		}
		if label = strings.TrimSpace(label); !isASCII(label) && utf8.RuneCountInString(label) <= maxLabelLength && !taken[label] {
			column["label"], taken[label], labelled = label, true, labelled+1
		}
		columns = append(columns, column)
	}
	if 2*labelled <= len(columns) || len(columns) > maxLabelledFields {
		return nil
	}
	return columns
}
