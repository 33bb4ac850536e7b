// Runs templates through Go's own text/template: a JSON case a line in, a JSON outcome a line out.
// data.ts has the same types and functions.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"text/template"
)

type Pair struct {
	Key string
	N   int
}

func (p Pair) Title() string               { return "<" + p.Key + ">" }
func (p Pair) Join(s string, _ int) string { return p.Key + s }
func (p Pair) Self() Pair                  { return p }

type Root struct {
	S       string
	I       int
	F       float64
	B       bool
	List    []any
	Map     map[string]any
	Strings map[string]string
	Ints    map[string]int
	Pairs   map[string]Pair
	Pair    Pair
	Nil     *Pair
	Any     any
}

func glue(first string, rest ...string) string { return first + "+" + strings.Join(rest, "+") }
func digits(n int) string                      { return strconv.Itoa(n) }

var functions = template.FuncMap{
	"glue":     glue,
	"digits":   digits,
	"flip":     func(b bool) bool { return !b },
	"same":     func(v any) any { return v },
	"size":     func(l []any) int { return len(l) },
	"keyOf":    func(p Pair) string { return p.Key },
	"pair":     func() Pair { return Pair{"made", 7} },
	"refuse":   func() (string, error) { return "", errors.New("refused") },
	"glueFn":   func() any { return glue },
	"digitsFn": func() any { return digits },
}

type Tagged struct {
	Type    string
	Text    string
	Bytes   []byte
	Items   []Tagged
	Entries map[string]Tagged
}

func mapOf[T any](t Tagged) map[string]T {
	m := map[string]T{}
	for key, each := range t.Entries {
		m[key], _ = each.value().(T)
	}
	return m
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (t Tagged) value() any {
	switch t.Type {
	case "nil":
		return nil
	case "nilPair":
		return (*Pair)(nil)
	case "string":
		return string(t.Bytes)
	case "bool":
		return t.Text == "true"
	case "int":
		return must(strconv.Atoi(t.Text))
	case "float":
		return must(strconv.ParseFloat(t.Text, 64))
	case "list":
		list := make([]any, len(t.Items))
		for i, each := range t.Items {
			list[i] = each.value()
		}
		return list
	case "map":
		return mapOf[any](t)
	case "strings":
		return mapOf[string](t)
	case "ints":
		return mapOf[int](t)
	case "pairs":
		return mapOf[Pair](t)
	case "pair":
		f := mapOf[any](t)
		return Pair{f["Key"].(string), f["N"].(int)}
	case "root":
		f := mapOf[any](t)
		return Root{
			f["S"].(string), f["I"].(int), f["F"].(float64), f["B"].(bool), f["List"].([]any), f["Map"].(map[string]any),
			f["Strings"].(map[string]string), f["Ints"].(map[string]int), f["Pairs"].(map[string]Pair), f["Pair"].(Pair),
			nil, f["Any"],
		}
	}
	panic("unknown type " + t.Type)
}

type Outcome struct {
	Refused string `json:"refused,omitempty"`
	Error   string `json:"error,omitempty"`
	Output  []byte `json:"output,omitempty"`
}

func run(text string, data any) Outcome {
	parsed, err := template.New("main").Funcs(functions).Parse(text)
	if err != nil {
		return Outcome{Refused: "parse", Error: err.Error()}
	}
	var output bytes.Buffer
	if err := parsed.ExecuteTemplate(&output, "main", data); err != nil {
		return Outcome{Refused: "execute", Error: err.Error()}
	}
	return Outcome{Output: output.Bytes()}
}

func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var each struct {
			Text string
			Data Tagged
		}
		err := in.Decode(&each)
		if err == io.EOF {
			return
		}
		if err == nil {
			err = out.Encode(run(each.Text, each.Data.value()))
		}
		if err != nil {
			panic(err)
		}
	}
}
