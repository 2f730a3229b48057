package extract

import "testing"

func TestTypesettingIsUndone(t *testing.T) {
	t.Parallel()
	// Fonts draw 门 and 人 with the glyphs of these radicals.
	if got := asTyped("部\u2ed4负责\u2f08 . . . . . . . . . 12\noﬃce ex\x02penses，１"); got != "部门负责人 … 12\noffice expenses，１" {
		t.Errorf("got %q", got)
	}
}
