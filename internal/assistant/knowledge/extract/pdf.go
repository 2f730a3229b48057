package extract

import (
	"context"
	"errors"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/text/unicode/norm"
)

// pdfMemoryPages counts in WebAssembly's pages.
const pdfMemoryPages = maxMemoryBytes / (64 << 10)

var (
	// compiledPDFium is empty until the first PDF arrives. Those that come with it wait for compiling, and do not repeat it.
	compiledPDFium = wazero.NewCompilationCache()
	compiling      sync.Mutex
)

// newPDFium gives a file a PDFium of its own, in a sandbox without a file system that ends with ctx.
func newPDFium(ctx context.Context) (pdfium.Pool, error) {
	compiling.Lock()
	defer compiling.Unlock()
	return webassembly.Init(webassembly.Config{Context: experimental.WithCompilationWorkers(ctx, maxAtOnce), MaxTotal: 1,
		FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithCompilationCache(compiledPDFium).WithMemoryLimitPages(pdfMemoryPages).WithCloseOnContextDone(true)})
}

func readPDF(ctx context.Context, data []byte, to *builder) error {
	pool, err := newPDFium(ctx)
	if err != nil {
		return err
	}
	defer pool.Close() //nolint:errcheck // it holds only memory
	engine, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return err
	}
	opened, err := engine.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return errEncrypted()
	} else if err != nil {
		return err
	}
	count, err := engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return err
	}
	for index := 0; index < count.PageCount && !to.full(); index++ {
		text, err := pageText(engine, requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: index}})
		if err != nil {
			return err
		}
		if to.moveTo(Place{Page: index + 1}); legible(text) {
			to.lines(asTyped(text))
		} else {
			to.UnreadPages++
		}
		if to.progress != nil {
			to.progress(index+1, count.PageCount)
		}
	}
	if to.UnreadPages == count.PageCount {
		return ErrScanned.New("the PDF holds no text that can be copied, as with a scan; run text recognition (OCR) on it first")
	}
	return nil
}

func pageText(engine pdfium.Pdfium, page requests.Page) (string, error) {
	loaded, err := engine.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return "", err
	}
	defer engine.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) //nolint:errcheck // it only frees memory
	count, err := engine.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil || count.Count <= 0 {
		return "", err
	}
	text, err := engine.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: count.Count})
	if err != nil {
		return "", err
	}
	return lineEnds.Replace(text.Text), nil
}

// legible is false for a page without letters, and for one whose fonts do not say which characters they draw.
func legible(text string) bool {
	letters, unknown := 0, 0
	for _, c := range text {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			letters++
		} else if !unicode.IsGraphic(c) && !unicode.IsSpace(c) || c == unicode.ReplacementChar {
			unknown++
		}
	}
	return letters > unknown
}

// radicals has those of simplified Chinese, which Unicode does not normalise, each before the character that looks the same.
var radicals = strings.NewReplacer(strings.Split("⺠民⻁虎⻄西⻅见⻆角⻉贝⻋车⻓长⻔门⻘青⻙韦⻚页⻛风⻜飞⻝食⻢马⻣骨⻤鬼⻥鱼⻦鸟⻧卤⻨麦⻩黄⻬齐⻮齿⻰龙⻳龟", "")...)

// leaders would make a table of contents look like short passages that are all about their headings.
var leaders = regexp.MustCompile(`(?:[.·…] ?){8,}`)

// asTyped undoes typesetting: leaders, hyphens at the ends of lines, ligatures, and radicals that share a glyph with a character.
func asTyped(text string) string {
	var typed strings.Builder
	for _, c := range radicals.Replace(leaders.ReplaceAllString(text, "… ")) {
		switch {
		case unicode.Is(unicode.Radical, c), c >= 'ﬀ' && c <= 'ﬆ':
			typed.WriteString(norm.NFKC.String(string(c)))
		case unicode.IsGraphic(c), unicode.IsSpace(c):
			typed.WriteRune(c)
		}
	}
	return typed.String()
}
