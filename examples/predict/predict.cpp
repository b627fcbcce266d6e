// predict MODEL PICTURE: prints each tensor's size, and the three likeliest classes.
#include <iostream>

#include <convscope/convscope.hpp>

int main(int argc, char** argv) try {
    if (argc != 3) throw convscope::Error("usage: predict MODEL PICTURE");
    convscope::Network network(argv[1]);
    network.run(argv[2]);
    for (const std::string& name : network.tensor_names())
        std::cout << name << ": " << network.tensor(name).values.size() << " values\n";
    for (const convscope::Class& guess : network.top(3))
        std::cout << guess.label << " has " << guess.probability << '\n';
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
