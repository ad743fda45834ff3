name: replaced
repeats: 2
plugins: [../plugins/cups, ../folder/smoothing]
