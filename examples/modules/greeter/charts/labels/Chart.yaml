apiVersion: v2
name: labels
type: library
version: 0.1.0
