package main

const storeKey, storeSecret = "bench", "bench-secret"
