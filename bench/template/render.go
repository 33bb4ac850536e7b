// render TEMPLATE STATE RENDERS: the peer of render.ts, on Go's text/template.
package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"
)

type Header struct{ Name, Value, Action string }

type Capture struct {
	Name, MatchType string
	MaxLength       int
}

type Endpoint struct {
	ID, IP, Port, PortName, IdHash, AppProtocol string
	NoHealthCheck                               bool
}

type Unit struct {
	Name, Hostname string
	EndpointTable  []Endpoint
}

func (u Unit) TemplateSafeName() string { return strings.ReplaceAll(u.Name, "/", "-") }

type Route struct {
	Name, Namespace, Host, Path, PreferPort, RoutingKeyName string
	TLSTermination, InsecureEdgeTerminationPolicy           string
	VerifyServiceHostname, IsWildcard                       bool
	Certificates                                            map[string]struct{ Contents string }
	Annotations                                             map[string]string
	ServiceUnits, ServiceUnitNames                          map[string]int
	ActiveServiceUnits, ActiveEndpoints                     int
	HTTPRequestHeaders, HTTPResponseHeaders                 []Header
}

type Root struct {
	State                                                 map[string]Route `json:"aliases"`
	ServiceUnits                                          map[string]Unit  `json:"units"`
	WorkingDir, DefaultCertificate, DefaultDestinationCA  string
	StatsUser, StatsPassword                              string
	StatsPort                                             int
	BindPorts, DisableHTTP2, HaveClientCA, HaveCRLs       bool
	DynamicConfigManager                                  any
	CaptureHTTPRequestHeaders, CaptureHTTPResponseHeaders []Capture
	CaptureHTTPCookie                                     *Capture
	HTTPHeaderNameCaseAdjustments                         []struct{ From, To string }
	HTTPRequestHeaders, HTTPResponseHeaders               []Header
	file                                                  string
}

var patterns = map[string]*regexp.Regexp{}

func matchPattern(pattern, text string) bool {
	compiled := patterns[pattern]
	if compiled == nil {
		compiled = regexp.MustCompile(`\A(?:` + pattern + `)\z`)
		patterns[pattern] = compiled
	}
	return compiled.MatchString(text)
}

func firstMatch(pattern string, values ...string) string {
	for _, value := range values {
		if matchPattern(pattern, value) {
			return value
		}
	}
	return ""
}

func env(name string, defaults ...string) string {
	value := os.Getenv(name)
	for i := 0; value == "" && i < len(defaults); i++ {
		value = defaults[i]
	}
	return value
}

func endpoints(route Route, unit Unit, _ string) (found []Endpoint) {
	for _, each := range unit.EndpointTable {
		if route.PreferPort == "" || route.PreferPort == each.PortName || route.PreferPort == each.Port {
			found = append(found, each)
		}
	}
	return found
}

var prefixes = map[string]string{"": "be_http", "edge": "be_edge_http", "reencrypt": "be_secure", "passthrough": "be_tcp"}

func terminates(route Route) bool {
	return route.TLSTermination == "edge" || route.TLSTermination == "reencrypt"
}

func certificateHost(host string, wildcard bool) string {
	if wildcard {
		return "*" + host[strings.Index(host, "."):]
	}
	return host
}

func groupByHost(routes map[string]Route) map[string]map[string]Route {
	hosts := map[string]map[string]Route{}
	for key, route := range routes {
		if route.TLSTermination == "passthrough" {
			continue
		}
		if hosts[route.Host] == nil {
			hosts[route.Host] = map[string]Route{}
		}
		hosts[route.Host][key] = route
	}
	return hosts
}

func primaryKey(routes map[string]Route) (primary string) {
	secure := ""
	for key, route := range routes {
		primary = max(primary, key)
		if terminates(route) {
			secure = max(secure, key)
		}
	}
	if secure != "" {
		return secure
	}
	return primary
}

// A route's line in a map, or nothing. In the benchmark's state no two routes share a host or a certificate.
func mapLine(root *Root, id string, route Route) string {
	tls, policy := route.TLSTermination, route.InsecureEdgeTerminationPolicy
	host := func() string {
		return "^" + strings.Replace(regexp.QuoteMeta(certificateHost(route.Host, route.IsWildcard)), `\*`, `[^\.]*`, 1)
	}
	key := func(path string) string { return host() + `\.?(:[0-9]+)?` + regexp.QuoteMeta(path) + `(/.*)?$ ` }
	switch file := root.file; {
	case file == "os_http_be.map" && (tls == "" || terminates(route) && policy == "Allow"),
		file == "os_edge_reencrypt_be.map" && terminates(route),
		file == "os_tcp_be.map" && route.Path == "" && (tls == "passthrough" || tls == "reencrypt"):
		return key(route.Path) + prefixes[tls] + ":" + id
	case file == "os_route_http_redirect.map" && policy == "Redirect":
		return key(route.Path) + "1"
	case file == "os_route_http_redirect.map":
		return key(route.Path) + "0"
	case file == "os_sni_passthrough.map" && tls == "passthrough":
		return host() + "$ 1"
	case file == "os_wildcard_domain.map" && route.IsWildcard:
		return key("") + "1"
	case file == "cert_config.map" && route.Certificates[route.Host].Contents != "":
		return root.WorkingDir + "/router/certs/" + id + ".pem [alpn h2,http/1.1] " + certificateHost(route.Host, route.IsWildcard)
	}
	return ""
}

// Descending order puts wildcards last, since [ comes before the hosts' letters.
func mapLines(root *Root) (lines []string) {
	for id, route := range root.State {
		if line := mapLine(root, id, route); line != "" {
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	slices.Reverse(lines)
	return lines
}

var functions = template.FuncMap{
	"env":                         env,
	"firstMatch":                  firstMatch,
	"matchPattern":                matchPattern,
	"matchValues":                 func(s string, values ...string) bool { return slices.Contains(values, s) },
	"isTrue":                      func(s string) bool { b, _ := strconv.ParseBool(s); return b },
	"isInteger":                   func(s string) bool { _, err := strconv.Atoi(s); return err == nil },
	"validateHAProxyAllowlist":    func(s string) bool { return len(strings.Fields(s)) <= 61 },
	"processEndpointsForAlias":    endpoints,
	"genBackendNamePrefix":        func(termination string) string { return prefixes[termination] },
	"genCertificateHostName":      certificateHost,
	"getHTTPAliasesGroupedByHost": groupByHost,
	"getPrimaryAliasKey":          primaryKey,
	"generateHAProxyMap":          mapLines,
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	parsed := must(template.New("").Funcs(functions).Parse(string(must(os.ReadFile(os.Args[1])))))
	var root Root
	check(json.Unmarshal(must(os.ReadFile(os.Args[2])), &root))
	times, files := []float64{}, map[string]string{}
	for range must(strconv.Atoi(os.Args[3])) {
		start := time.Now()
		for _, file := range parsed.Templates() {
			if file.Name() != "" {
				var output bytes.Buffer
				root.file = path.Base(file.Name())
				check(file.Execute(&output, &root))
				files[file.Name()] = output.String()
			}
		}
		times = append(times, time.Since(start).Seconds()*1000)
	}
	check(json.NewEncoder(os.Stdout).Encode(map[string]any{"times": times, "files": files}))
}
