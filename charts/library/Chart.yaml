apiVersion: v2
name: fairlead-library
description: The templates that Fairlead's charts share
type: library
version: 0.1.0
